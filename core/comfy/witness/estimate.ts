import type { Graph, GraphNode, Input } from "../../record/schema.ts";
import { isLink, nodeAt, SWITCH } from "../../tasks/graph/graph.ts";
import { largest } from "../nodes/geometry.ts";
import { type Carried, type Extent, type NodeInputs, type Rule, UNKNOWN_EXTENT } from "../nodes/rule.ts";
import { NODE_TABLE } from "../nodes/table.ts";
import { Refused } from "./guard.ts";

const PIXEL_TYPES = ["IMAGE", "LATENT", "MASK"];
/** Stands in for a text that a trusted class computes, so that what is built from it still has a length. */
const SOME_TEXT = "?".repeat(100);

/** What one node that runs will make and do. */
export interface Estimate {
  id: string;
  outputs: Carried[];
  steps: number;
  /** How many pictures it saves or previews. */
  images: number;
}

export interface EstimateOptions {
  fileOf(node: GraphNode): ReturnType<NodeInputs["file"]>;
  /** Called for each node after those that feed it. Throwing here ends the work before sizes run away. */
  onNode(estimate: Estimate): void;
}

type Read = (input: Input | undefined) => Carried;

/** Reads a node's inputs with the conversions that the server makes. */
function createInputReader(id: string, node: GraphNode, read: Read, fileOf: EstimateOptions["fileOf"]): NodeInputs {
  const refuse = (why: string): never => {
    throw new Refused(`Node ${id}: ${why}`);
  };
  const has = (name: string): boolean => (node.inputs[name] ?? null) !== null;
  const value = (name: string): Input | undefined => read(node.inputs[name]).value;
  const extent = (name: string): Extent => {
    // The server lets a plain value stand for a picture, and some nodes would pass it on.
    if (value(name) !== undefined) refuse(`${name} must be a link to an image, a mask or a latent.`);
    return read(node.inputs[name]).extent ?? UNKNOWN_EXTENT;
  };
  const number = (name: string, absent = Number.NaN): number => {
    const given = value(name);
    if (!has(name)) return absent;
    if (given === undefined || Number.isNaN(given)) return Number.NaN;
    // Python reads "1_000" as a number; the limits could not.
    return typeof given !== "object" && Number.isFinite(Number(given))
      ? Number(given)
      : refuse(`${name} must be a number.`);
  };
  const unsigned = (name: string, given: number): number =>
    given < 0 ? refuse(`${name} may not be negative.`) : given;
  return {
    has,
    value,
    extent,
    refuse,
    signed: (name) => Math.trunc(number(name)),
    int: (name, absent) => unsigned(name, Math.trunc(number(name, absent))),
    float: (name, absent) => unsigned(name, number(name, absent)),
    flag: (name) => (value(name) === undefined ? undefined : Boolean(value(name))),
    text: (name) => (value(name) === undefined ? SOME_TEXT : String(value(name))),
    extents: (name) =>
      Object.keys(node.inputs)
        .filter((slot) => slot.startsWith(`${name}.`))
        .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
        .map(extent),
    parts: (name) => read(node.inputs[name]).parts ?? 1,
    file: () => fileOf(node),
  };
}

function checkRanges({ ranges = {} }: Rule, inputs: NodeInputs): void {
  for (const [name, [min, max]] of Object.entries(ranges)) {
    const value = min < 0 ? inputs.signed(name) : inputs.float(name);
    if (value < min || value > max) inputs.refuse(`${name} must be from ${min} to ${max}.`);
  }
}

/** The server cannot work on an empty picture, and the estimate must not divide by one. */
function notEmpty(extent: Extent): Extent {
  return { ...extent, width: Math.max(1, extent.width), height: Math.max(1, extent.height) };
}

/** The most that one of several links may carry. */
function either(all: Carried[]): Carried {
  const values = all.map(({ value }) => value);
  const texts = values.filter((value) => typeof value === "string").sort((a, b) => b.length - a.length);
  return {
    extent: largest(all.flatMap(({ extent }) => extent ?? [])),
    value: values.every((value) => typeof value === "number") ? Math.max(...values) : texts[0],
    parts: Math.max(1, ...all.map(({ parts = 1 }) => parts)),
  };
}

/** Estimates the nodes that run for the sake of `outputIds`, each once. The graph must have no cycle. */
export function estimate(graph: Graph, outputIds: string[], { fileOf, onNode }: EstimateOptions): void {
  const known = new Map<string, Carried[]>();
  const read: Read = (input) => (isLink(input) ? (visit(input[0])[input[1]] ?? {}) : { value: input });

  const estimateSwitch = (node: GraphNode, inputs: NodeInputs): Carried => {
    const { on_true, on_false } = node.inputs;
    const isOn = inputs.flag("switch");
    return isOn === undefined ? either([read(on_true), read(on_false)]) : read(isOn ? on_true : on_false);
  };

  const estimateNode = (id: string, node: GraphNode): Estimate => {
    const inputs = createInputReader(id, node, read, fileOf);
    if (node.class_type === SWITCH) return { id, outputs: [estimateSwitch(node, inputs)], steps: 0, images: 0 };

    const links = Object.values(node.inputs).filter(isLink);
    const fed = links.map((link) => ({ ...read(link), type: nodeAt(graph, link[0])?.outputs[link[1]] }));
    const passedOn = largest(fed.flatMap(({ extent }) => extent ?? []));
    const rule: Rule = NODE_TABLE.get(node.class_type) ?? { makes: () => ({ extent: passedOn }) };
    checkRanges(rule, inputs);
    const made = rule.makes?.(inputs) ?? {};
    const madeAt = (slot: number): Carried => (Array.isArray(made) ? (made[slot] ?? {}) : made);
    const outputs = node.outputs.map((type, slot) => {
      const { extent, value, parts } = madeAt(slot);
      const mayBePixels = PIXEL_TYPES.includes(type) || type === "*";
      return {
        extent: extent && mayBePixels ? notEmpty(extent) : undefined,
        value,
        parts: parts ?? either(fed.filter((link) => link.type === type)).parts,
      };
    });
    const images = rule.shows ? (madeAt(0).extent?.batch ?? 0) : 0;
    return { id, outputs, steps: rule.samples?.(inputs) ?? 0, images };
  };

  const visit = (id: string): Carried[] => {
    const node = nodeAt(graph, id);
    const earlier = known.get(id);
    if (earlier || !node) return earlier ?? [];
    const result = estimateNode(id, node);
    known.set(id, result.outputs);
    onNode(result);
    return result.outputs;
  };
  for (const id of outputIds) visit(id);
}
