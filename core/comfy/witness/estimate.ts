import type { Graph, GraphNode, Input } from "../../record/schema.ts";
import { isLink, nodeAt, SWITCH } from "../../tasks/graph/graph.ts";
import { slotsOf } from "../inputs.ts";
import { ruleOfAdmitted } from "../nodes/admitted.ts";
import { largest } from "../nodes/geometry.ts";
import { type Carried, type Extent, type NodeInputs, type Rule, UNKNOWN_EXTENT } from "../nodes/rule.ts";
import { NODE_TABLE } from "../nodes/table.ts";
import { boundAbove, countClasses, inputKey, NO_TASK_NODES, type TaskNodes } from "../nodes/task-nodes.ts";
import { NUMBER_TYPES, Refused } from "./guard.ts";

/** The types that hold pixels, or what a picture of the same size is drawn from. */
const SIZED_TYPE = /^(IMAGE|LATENT|MASK|VIDEO|\*)$|_(GEOMETRY|KEYPOINT|TRACK_DATA)$/;
const VALUE_TYPES = [...NUMBER_TYPES, "BOOLEAN", "STRING"];
/** Numbers that cost nothing, however large. */
const FREE_NUMBER = /(^|[._])(seed|fps)$/;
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
  taskNodes?: TaskNodes;
  /** For a graph of the task's own: what it does is added to the usage, where another's is held to it. */
  isSurvey?: boolean;
}

type Read = (input: Input | undefined) => Carried & { type?: string };

/** Reads a node's inputs with the conversions that the server makes. */
function createInputReader(id: string, node: GraphNode, read: Read, options: EstimateOptions): NodeInputs {
  const { fileOf, isSurvey, taskNodes: { usage } = NO_TASK_NODES } = options;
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
    refuseUnlessUsed(name, why) {
      const key = inputKey(node.class_type, name);
      if (isSurvey) usage.costly.add(key);
      if (!usage.costly.has(key)) refuse(why);
    },
    number,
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
    largestFed(type) {
      const all = Object.values(node.inputs).map(read);
      const alike = all.filter((link) => link.extent && link.type === type);
      return largest((alike.length > 0 ? alike : all).flatMap((link) => link.extent ?? []));
    },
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

/**
 * Holds an admitted class's numbers to the task's own, and to its declared range, which the server does not apply to a
 * link. A number that is only known later may go into any class only where the task's own graphs have one.
 */
function checkNumbers(node: GraphNode, inputs: NodeInputs, read: Read, options: EstimateOptions): void {
  const { isSurvey, taskNodes: { classes, usage } = NO_TASK_NODES } = options;
  if (classes.size === 0) return;
  const nodeClass = classes.get(node.class_type);
  const slots = nodeClass ? slotsOf(nodeClass, node.inputs) : [];
  const onlyComputes = node.outputs.length > 0 && node.outputs.every((type) => VALUE_TYPES.includes(type));
  for (const [name, input] of Object.entries(node.inputs)) {
    const slot = slots.find((declared) => declared.name === name);
    const { value, isComputed } = read(input);
    const isNumber = slot?.type.split(",").every((type) => NUMBER_TYPES.includes(type)) && inputs.has(name);
    if (FREE_NUMBER.test(name) || (onlyComputes && !isNumber)) continue;
    const key = inputKey(node.class_type, name);
    const used = usage.magnitudes.get(key) ?? 0;
    if (isSurvey) {
      const magnitude = isNumber ? Math.abs(inputs.number(name)) : 0;
      const isOpen = isComputed || Number.isNaN(magnitude) || Number.isNaN(value);
      usage.magnitudes.set(key, isOpen ? Number.POSITIVE_INFINITY : Math.max(used, magnitude));
    } else if (isComputed && Number.isFinite(used)) {
      inputs.refuse(`${name} is not known before the graph runs. Give it as a plain value.`);
    } else if (slot && isNumber) {
      const { min, max, default: usual } = slot.options;
      const bound = boundAbove(Math.max(used, Math.abs(Number(usual)) || 0));
      const [least, most] = [Math.max(-bound, Number(min ?? -bound)), Math.min(bound, Number(max ?? bound))];
      const given = inputs.number(name);
      if (given < least || given > most) inputs.refuse(`${name} must be from ${least} to ${most}.`);
    }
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
    isComputed: all.some(({ isComputed }) => isComputed),
  };
}

/** Estimates the nodes that run for the sake of `outputIds`, each once. A link that closes a cycle carries nothing. */
export function estimate(graph: Graph, outputIds: string[], options: EstimateOptions): void {
  const { onNode, isSurvey, taskNodes = NO_TASK_NODES } = options;
  const known = new Map<string, Carried[]>();
  const read: Read = (input) => {
    if (!isLink(input)) return { value: input };
    const [id, slot] = input;
    return { ...visit(id)[slot], type: nodeAt(graph, id)?.outputs[slot] };
  };

  const estimateSwitch = (node: GraphNode, inputs: NodeInputs): Carried => {
    const { on_true, on_false } = node.inputs;
    const isOn = inputs.flag("switch");
    return isOn === undefined ? either([read(on_true), read(on_false)]) : read(isOn ? on_true : on_false);
  };

  const estimateNode = (id: string, node: GraphNode): Estimate => {
    const inputs = createInputReader(id, node, read, options);
    if (node.class_type === SWITCH) return { id, outputs: [estimateSwitch(node, inputs)], steps: 0, images: 0 };

    const fed = Object.values(node.inputs).filter(isLink).map(read);
    const admitted = taskNodes.classes.get(node.class_type);
    const guarded = admitted ? ruleOfAdmitted(node.class_type, admitted) : NODE_TABLE.get(node.class_type);
    const rule: Rule = guarded ?? { makes: () => ({ extent: inputs.largestFed() }) };
    if (guarded) checkNumbers(node, inputs, read, options);
    checkRanges(rule, inputs);
    const made = rule.makes?.(inputs) ?? {};
    const madeAt = (slot: number): Carried => (Array.isArray(made) ? (made[slot] ?? {}) : made);
    const outputs = node.outputs.map((type, slot) => {
      const { extent, value, parts, isComputed } = madeAt(slot);
      const isUnknown = Number.isNaN(value) || (type === "BOOLEAN" && value === undefined);
      return {
        extent: extent && SIZED_TYPE.test(type) ? notEmpty(extent) : undefined,
        value,
        isComputed: isComputed ?? (isUnknown && fed.some((link) => link.isComputed)),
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
    known.set(id, []);
    try {
      const result = estimateNode(id, node);
      known.set(id, result.outputs);
      onNode(result);
      return result.outputs;
    } catch (error) {
      if (!(isSurvey && error instanceof Refused)) throw error;
      return [];
    }
  };
  for (const id of outputIds) visit(id);
}

/** Adds what one of a task's own graphs does to its usage. The sizes of the task's files are not known yet. */
export function surveyUsage(graph: Graph, taskNodes: TaskNodes): void {
  const { counts } = taskNodes.usage;
  for (const [name, count] of countClasses(graph)) counts.set(name, Math.max(counts.get(name) ?? 0, count));
  const file = { image: UNKNOWN_EXTENT, mask: UNKNOWN_EXTENT };
  estimate(graph, Object.keys(graph), { fileOf: () => file, onNode() {}, taskNodes, isSurvey: true });
}
