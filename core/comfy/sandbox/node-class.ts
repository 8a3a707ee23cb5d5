import type { NodeClass } from "../client.ts";
import { MATCH_TYPE } from "../inputs.ts";

// biome-ignore lint/suspicious/noExplicitAny: validation has given each input the type that its spec names
export type Values = Record<string, any>;

/** A class of the sandbox. An IMAGE or a MASK is a list of frames, and a LATENT a list of latents. */
export interface SandboxNode {
  /** Its name in the editor, by which tools also find it. */
  title?: string;
  /** The real class's file in comfy_extras, if it is there. */
  module?: string;
  /** In the order of the real class, which is that of the values in a file that the editor saved. */
  inputs: Record<string, unknown[]>;
  optional?: Record<string, unknown[]>;
  outputs: string[];
  outputNames?: string[];
  /** What an output node leaves: pictures in one of two folders, one file for a clip, or its first output as text. */
  saves?: "output" | "temp" | "clip" | "text";
  /** Of a clip's file, by the node's inputs. */
  extension?(inputs: Values): string;
  /** The input that names a file to load. */
  loads?: string;
  /** Whether it does without one of its inputs, which is then not computed. `read` computes another. */
  skips?(name: string, read: (name: string) => unknown): boolean;
  run?(values: Values, readFile: (name: string) => Uint8Array | undefined): unknown[];
}

export function inputSpecs({ inputs, optional }: SandboxNode): [name: string, spec: unknown[]][] {
  return Object.entries({ ...inputs, ...optional });
}

export const MAX_SIDE = 16_384;
export const MAX_BATCH = 4096;
export const METHODS = ["nearest-exact", "bilinear", "area", "bicubic"];
export const CROP = [["disabled", "center"]];

export const int = (initial: number, min: number, max: number): unknown[] => ["INT", { default: initial, min, max }];
export const float = (initial: number, min: number, max: number): unknown[] => [
  "FLOAT",
  { default: initial, min, max },
];
export const combo = (options: string[], initial?: string): unknown[] => ["COMBO", { default: initial, options }];

export function describeNode(name: string, node: SandboxNode): NodeClass {
  return {
    name,
    display_name: node.title ?? name,
    category: "sandbox",
    description: "",
    input: { required: node.inputs, optional: node.optional },
    output: node.outputs,
    output_name: node.outputNames ?? node.outputs,
    output_matchtypes: node.outputs.includes(MATCH_TYPE) ? ["switch"] : undefined,
    output_node: Boolean(node.saves),
    python_module: node.module ? `comfy_extras.${node.module}` : "nodes",
  };
}
