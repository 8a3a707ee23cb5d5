import { type Extent, type Size, UNKNOWN_EXTENT } from "./rule.ts";

type Rounding = (value: number) => number;

/** Python's `round`: a half goes to the even neighbour. */
export function round(value: number): number {
  const nearest = Math.round(value);
  return nearest - value === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

export function floorTo(value: number, multiple: number): number {
  return Math.floor(value / multiple) * multiple;
}

export function scaled(from: Extent, factor: number, multiple = 1): Extent {
  const side = (length: number): number => round((length * factor) / multiple) * multiple;
  return { ...from, width: side(from.width), height: side(from.height) };
}

/** A side of 0 keeps the aspect ratio. */
export function resized<T extends Size>(from: T, width: number, height: number, rounding: Rounding = round): T {
  if (width === 0 && height === 0) return from;
  return {
    ...from,
    width: width === 0 ? rounding((from.width * height) / from.height) : width,
    height: height === 0 ? rounding((from.height * width) / from.width) : height,
  };
}

export function withEdge(from: Extent, edge: "longer" | "shorter", length: number, rounding?: Rounding): Extent {
  const isWidth = edge === "longer" ? from.width > from.height : from.width < from.height;
  return isWidth ? resized(from, length, 0, rounding) : resized(from, 0, length, rounding);
}

export function withMegapixels(from: Extent, megapixels: number, multiple = 1): Extent {
  return scaled(from, Math.sqrt((megapixels * 1024 * 1024) / (from.width * from.height)), multiple);
}

export type Box = Record<"x" | "y" | "width" | "height", number>;

/** A crop ends at the picture's edge, and starts at least `margin` before it. */
export function cropped(from: Extent, box: Box, margin = 1): Extent {
  const side = (whole: number, start: number, length: number): number =>
    Math.min(whole, length, Math.max(margin, whole - start));
  return { ...from, width: side(from.width, box.x, box.width), height: side(from.height, box.y, box.height) };
}

export function turned(from: Extent, rotation: string): Extent {
  return /^(90|270)/.test(rotation) ? { ...from, width: from.height, height: from.width } : from;
}

/** One batch of all the pictures, at the size of the first. */
export function batched(extents: Extent[]): Extent {
  const [first] = extents;
  return first ? { ...first, batch: extents.reduce((sum, { batch }) => sum + batch, 0) } : UNKNOWN_EXTENT;
}

export function repeated(from: Extent, times: number): Extent {
  return { ...from, batch: from.batch * times };
}

export function picked(from: Extent, index: number, length: number): Extent {
  const start = Math.max(0, Math.min(from.batch - 1, index < 0 ? index + from.batch : index));
  return { ...from, batch: Math.min(from.batch - start, length) };
}

/** The size of `first`, in the larger of the two batches. */
export function paired(first: Extent, second: Extent): Extent {
  return { ...first, batch: Math.max(first.batch, second.batch) };
}

/** The largest of each measure. */
export function largest(extents: Extent[]): Extent | undefined {
  const [first] = extents;
  const most = (measure: keyof Size | "batch"): number => Math.max(...extents.map((extent) => extent[measure]));
  return first && { ...first, width: most("width"), height: most("height"), batch: most("batch") };
}
