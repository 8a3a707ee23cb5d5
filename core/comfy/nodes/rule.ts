import type { Input } from "../../record/schema.ts";

// Every number here is NaN where a class that the owner trusts computes it, or where the server will refuse the node
// anyway. NaN spreads through the arithmetic and is past no limit.

export interface Size {
  width: number;
  height: number;
}

/** The size, in pixels, of a batch of images, masks or latents. */
export interface Extent extends Size {
  batch: number;
  /** For a latent, the pixels that one of its cells stands for along a side, if not the usual number. */
  cell?: number;
}

export const UNKNOWN_EXTENT: Extent = { width: Number.NaN, height: Number.NaN, batch: Number.NaN };

/** What the limits know of what a link carries. */
export interface Carried {
  extent?: Extent;
  /** A number, a text, a boolean or a box; for sigmas their steps, and for an upscale model its factor. */
  value?: Input;
  /** How many conditionings or models were joined to make it. */
  parts?: number;
  /** For a number or a boolean, whether it comes from a class that the task admits, and is known only once that has run. */
  isComputed?: boolean;
}

/** A node's inputs as the server will read them, whether they are plain or linked. */
export interface NodeInputs {
  has(name: string): boolean;
  value(name: string): Input | undefined;
  number(name: string): number;
  /** A whole number that may be negative. */
  signed(name: string): number;
  int(name: string, absent?: number): number;
  float(name: string, absent?: number): number;
  flag(name: string): boolean | undefined;
  text(name: string): string;
  extent(name: string): Extent;
  /** The extents in the slots of an input that grows, in order. */
  extents(name: string): Extent[];
  /** The largest extent that its links carry: those of one type, if it has any such. */
  largestFed(type?: string): Extent | undefined;
  parts(name: string): number;
  /** The sizes of the picture and of the mask that an image loader reads. */
  file(): { image: Extent; mask: Extent };
  refuse(why: string): never;
  /** Refuses a costly choice in an input, unless the task's own graphs make it too. */
  refuseUnlessUsed(name: string, why: string): void;
}

/** What a class costs. One that has no need of a field here makes no pixels, and no more work than its inputs did. */
export interface Rule {
  /** What its outputs carry: one for each, or one for all. */
  makes?(node: NodeInputs): Carried | Carried[];
  /** The sampling steps that it runs. */
  samples?(node: NodeInputs): number;
  /** Whether it saves or previews the pictures that it makes. */
  shows?: boolean;
  /** The bounds of inputs that set a loop's length or a kernel's size. The server checks no value that comes by link. */
  ranges?: Record<string, [min: number, max: number]>;
}

export type Rules = Record<string, Rule>;

/** One rule for several classes. */
export function each(names: string[], rule: Rule = {}): Rules {
  return Object.fromEntries(names.map((name) => [name, rule]));
}

/** The rule of a class whose outputs all have one extent. */
export function sized(extentOf: (node: NodeInputs) => Extent): Rule {
  return { makes: (node) => ({ extent: extentOf(node) }) };
}

/** The rule of a class that keeps the extent of one input. */
export function like(name: string): Rule {
  return sized((node) => node.extent(name));
}

/** The rule of a class that computes one value. */
export function valued(compute: (node: NodeInputs) => Input | undefined): Rule {
  return { makes: (node) => ({ value: compute(node) }) };
}
