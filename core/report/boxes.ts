import { estimateWidth, type Font } from "./svg-text.ts";

/** A line of text in a box. It starts at the box's left edge, unless it has an `anchor`. */
export interface Label extends Font {
  text: string;
  fill: string;
  anchor?: "middle" | "end";
  /** The pixels that it must stay within. */
  room?: number;
  /** Degrees from the level, upwards. Such a label starts at the bottom of its box. */
  turn?: number;
}

export type Style = Record<string, string | number>;

/** An element as satori takes it. */
export interface Box {
  type: "div";
  props: { style: Style; children?: (Box | false)[]; label?: Label };
}

export function row(style: Style, ...children: (Box | false)[]): Box {
  return { type: "div", props: { style: { display: "flex", ...style }, children } };
}

export function column(style: Style, ...children: (Box | false)[]): Box {
  return row({ flexDirection: "column", ...style }, ...children);
}

export function text(label: Label, style: Style): Box {
  const width = label.room ?? Math.round(estimateWidth(label.text, label));
  return { type: "div", props: { style: { width, ...style }, label } };
}
