import { html } from "hono/html";
import { figure } from "../record/text.ts";
import type { Type } from "./lettering.ts";

/** A rectangle with round corners. */
export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
  radius: number;
  fill: string;
  stroke?: string;
}

/** A line of text, whose baseline has its `anchor` at (x, y). */
export interface Label extends Type {
  text: string;
  x: number;
  y: number;
  fill: string;
  anchor?: "middle" | "end";
  /** The pixels that it must stay within. */
  room?: number;
  /** Degrees from the level, upwards. */
  turn?: number;
}

/** A picture with everything in its place. The SVG and the PNG differ only in how they letter its labels. */
export interface Drawing {
  width: number;
  height: number;
  boxes: Box[];
  labels: Label[];
}

export type Attributes = Record<string, string | number | false | undefined>;

export function escaped(text: string): string {
  return String(html`${text}`);
}

/** `content` is markup, and the attributes are our own numbers and words: nothing is escaped here. */
export function element(name: string, attributes: Attributes, content = ""): string {
  let tag = `<${name}`;
  for (const [key, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) tag += ` ${key}="${typeof value === "number" ? figure(value) : value}"`;
  }
  return content ? `${tag}>${content}</${name}>` : `${tag}/>`;
}

/** The transform that puts the origin at a label's anchor, with the x axis along its baseline. */
export function placeOf({ x, y, turn }: Label): string {
  return `translate(${figure(x)} ${figure(y)})${turn ? `rotate(-${turn})` : ""}`;
}

/** From a label's anchor to the left end of something `width` wide. */
export function startOf({ anchor }: Label, width: number): number {
  if (anchor === "end") return -width;
  return anchor === "middle" ? -width / 2 : 0;
}

/** An SVG document of a drawing's boxes, under `lettering`. `head` is its title and description. */
export function svgOf({ width, height, boxes }: Drawing, lettering: string, head = ""): string {
  const rectangles = boxes.map(({ radius, ...box }) => element("rect", { ...box, rx: radius }));
  const root = { role: "img", xmlns: "http://www.w3.org/2000/svg", width, height, viewBox: `0 0 ${width} ${height}` };
  return element("svg", root, head + rectangles.join("") + lettering);
}
