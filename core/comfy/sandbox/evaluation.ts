import { hash } from "node:crypto";
import { messageOf } from "../../record/errors.ts";
import type { ApiGraph } from "../client.ts";
import { digest } from "./meaning.ts";
import { inputSpecs, type SandboxNode } from "./node-class.ts";
import { type Frame, MAX_VALUES, OUT_OF_MEMORY } from "./pixels.ts";

/** The server takes a plain value for one of these, and fails when the node runs. */
const LINKED_TYPES = ["IMAGE", "MASK", "LATENT", "MODEL", "CLIP", "VAE", "CONDITIONING", "VIDEO"];

export class NodeFailure extends Error {
  readonly node: string;

  constructor(node: string, cause: unknown) {
    super(messageOf(cause));
    this.node = node;
  }
}

function countValues(outputs: unknown[]): number {
  return outputs.flat().reduce((sum: number, item) => sum + ((item as Frame | undefined)?.data?.length ?? 0), 0);
}

/** Computes the nodes of one valid graph, each at most once, and forgets a result when no other node waits for it. */
export class Evaluation {
  readonly #graph: ApiGraph;
  readonly #classes: Map<string, SandboxNode>;
  readonly #readFile: (name: string) => Uint8Array | undefined;
  readonly #results = new Map<string, unknown[]>();
  readonly #digests = new Map<string, string>();
  /** For each node, how many links from it are yet to be followed. */
  readonly #waiting = new Map<string, number>();
  #liveValues = 0;

  constructor(graph: ApiGraph, classes: Map<string, SandboxNode>, readFile: (name: string) => Uint8Array | undefined) {
    this.#graph = graph;
    this.#classes = classes;
    this.#readFile = readFile;
    for (const link of Object.values(graph).flatMap(({ inputs }) => Object.values(inputs)))
      if (Array.isArray(link)) this.#waiting.set(link[0], (this.#waiting.get(link[0]) ?? 0) + 1);
  }

  #nodeAt(id: string): ApiGraph[string] & { nodeClass: SandboxNode } {
    const node = this.#graph[id] as ApiGraph[string];
    return { ...node, nodeClass: this.#classes.get(node.class_type) as SandboxNode };
  }

  /** Names an input's value by all that it is computed from, without computing it. */
  identify(given: unknown): unknown {
    if (!Array.isArray(given)) return given;
    const [id, output] = given;
    if (!this.#digests.has(id)) {
      const { class_type, inputs, nodeClass } = this.#nodeAt(id);
      const parts = inputSpecs(nodeClass).map(([name]) => this.identify(inputs[name]));
      const file = nodeClass.loads && this.#readFile(String(inputs[nodeClass.loads]));
      this.#digests.set(id, digest([class_type, file ? hash("sha256", file) : parts]));
    }
    return [this.#digests.get(id), output];
  }

  /** The value of one of a node's inputs. Throws a NodeFailure. */
  readInput(id: string, name: string): unknown {
    const { inputs, nodeClass } = this.#nodeAt(id);
    const given = inputs[name];
    if (!Array.isArray(given)) {
      const [type] = nodeClass.inputs[name] ?? (given ? nodeClass.optional?.[name] : undefined) ?? [];
      if (!LINKED_TYPES.includes(type as string)) return given;
      throw new NodeFailure(id, `${name} is a plain value, and must be a link to an output of type ${type}`);
    }
    const [source, output] = given;
    const outputs = this.compute(source);
    const waiting = (this.#waiting.get(source) ?? 0) - 1;
    this.#waiting.set(source, waiting);
    if (waiting === 0 && this.#results.delete(source)) this.#liveValues -= countValues(outputs);
    return outputs[output];
  }

  /** A node's outputs. Throws a NodeFailure. */
  compute(id: string): unknown[] {
    const known = this.#results.get(id);
    if (known) return known;
    const { nodeClass } = this.#nodeAt(id);
    const values: Record<string, unknown> = {};
    const read = (name: string): unknown => {
      if (!(name in values)) values[name] = this.readInput(id, name);
      return values[name];
    };
    let held = 0;
    for (const [name] of inputSpecs(nodeClass)) {
      const size = nodeClass.skips?.(name, read) ? 0 : countValues([read(name)]);
      held += size;
      this.#liveValues += size;
    }
    try {
      const outputs = nodeClass.run?.(values, this.#readFile) ?? [];
      this.#liveValues += countValues(outputs) - held;
      if (this.#liveValues > MAX_VALUES) throw new Error(OUT_OF_MEMORY);
      this.#results.set(id, outputs);
      return outputs;
    } catch (error) {
      throw new NodeFailure(id, error);
    }
  }
}
