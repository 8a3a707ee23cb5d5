import { z } from "zod";
import { describeIssues, isObject } from "../../record/json.ts";
import { type Graph, type GraphNode, Input } from "../../record/schema.ts";
import { isLink, nodeAt, pastSwitches, resolve, SWITCH, sourceOf } from "../../tasks/graph/graph.ts";
import { type ClassLookup, MAX_CLASS_NAME, readableClasses, UnreadableClass } from "../classes.ts";
import type { NodeClass } from "../client.ts";
import { type InputSlot, MATCH_TYPE, matchedSlots, outputTypes, slotsOf, typesFit } from "../inputs.ts";
import { suggestReplacement } from "../nodes/advice.ts";
import { isConfined, isCore, isPathOrAddress, listsFiles, MATH } from "../nodes/objections.ts";
import { allowedNames, mayRun, NODE_TABLE } from "../nodes/table.ts";
import { NO_TASK_NODES, type TaskNodes } from "../nodes/task-nodes.ts";

/** The witness's own refusal of a request. The message tells the model what to change. */
export class Refused extends Error {
  /** The class that a graph named, if the cause is that the server has no such class. */
  readonly missing?: string;

  constructor(message: string, missing?: string) {
    super(message);
    this.missing = missing;
  }
}

/** Bounds the work of reading a graph. A task's own limit is lower. */
export const MAX_NODES = 400;
export const NUMBER_TYPES = ["INT", "FLOAT"];
const COMPOUND_TYPES = ["BOUNDING_BOX"];
const TEXT_TYPES = ["STRING", "COMBO", "COLOR"];
/** A widget of the editor's, whose value the server requires and never reads. */
const UNREAD_TYPE = "IMAGECOMPARE";
/** The server takes `{"__value__": X}` for X. */
const WRAPPER = "__value__";

const UNJUDGED: [RegExp, string][] = [
  [/^(Save|Preview)Audio/, "sound alone"],
  [/^(Save|Preview)(GLB|3D|GaussianSplat|PointCloud)/, "a 3D model"],
];

function describeClassKind(nodeClass: NodeClass | undefined): string {
  if (nodeClass?.api_node) return "is a paid API node";
  if (!nodeClass || !isCore(nodeClass)) return "is a custom node";
  if (nodeClass.output_node) return "is an output other than SaveImage or PreviewImage";
  return "is not among the core nodes that may run here";
}

/** A class, if it may run. A custom one that the server cannot describe may not; without a core one, no task is fair. */
export async function runnableClass(
  name: string,
  classOf: ClassLookup,
  allowNodes: string[],
  taskNodes = NO_TASK_NODES,
): Promise<NodeClass | undefined> {
  if (!mayRun(name, allowNodes)) return taskNodes.classes.get(name);
  return NODE_TABLE.has(name) ? classOf(name) : (await readableClasses([name], classOf)).get(name);
}

/** The refusal of a class that may not run, or that the server lacks. */
export async function refuseClass(
  name: string,
  classOf: ClassLookup,
  allowNodes: string[],
  taskNodes = NO_TASK_NODES,
): Promise<Refused> {
  const onServer = async (names: string[]): Promise<string[]> => [...(await readableClasses(names, classOf)).keys()];
  const advice = await suggestReplacement(name, allowedNames(allowNodes, taskNodes), onServer);
  let nodeClass: NodeClass | undefined;
  try {
    nodeClass = await classOf(name);
    if (!nodeClass) return new Refused(`This server has no class ${name}. ${advice}`, name);
  } catch (error) {
    if (!(error instanceof UnreadableClass)) throw error;
    if (mayRun(name, allowNodes)) return new Refused(`${name} is broken: the server cannot describe it. ${advice}`);
  }
  const unjudged = taskNodes.objections.has(name) && UNJUDGED.find(([pattern]) => pattern.test(name));
  if (unjudged) return new Refused(`${name} gives ${unjudged[1]}, and only pictures and clips can be judged.`);
  const cause = taskNodes.objections.get(name) ?? describeClassKind(nodeClass);
  return new Refused(`${name} ${cause}. ${advice} The machine's owner can name it in --allow-nodes.`);
}

/** Whether the server would follow it, which it does for more than the record's form of a link. */
function looksLinked(value: unknown): boolean {
  if (!Array.isArray(value) || value.length !== 2) return false;
  return typeof value[0] === "string" && ["number", "boolean"].includes(typeof value[1]);
}

/** An input in the one form that is checked and sent, or undefined if it has none. */
function normalizeInput(given: unknown, slot: InputSlot | undefined, isTrusted: boolean): Input | undefined {
  const isWrapped = (value: unknown): value is Record<string, unknown> => isObject(value) && WRAPPER in value;
  const value = isWrapped(given) ? given[WRAPPER] : given;
  if (isWrapped(given) && (isWrapped(value) || looksLinked(value))) return undefined;
  if (Array.isArray(value) && !looksLinked(value)) {
    // A list must go to the server wrapped, and comes back bare in its history.
    return isTrusted ? Input.safeParse({ [WRAPPER]: value }).data : undefined;
  }
  if (isObject(value) && !isTrusted && !COMPOUND_TYPES.includes(slot?.type ?? "")) return undefined;
  return Input.safeParse(value).data;
}

/**
 * A value as this server must get it. It compares a model's name exactly, and spells it with its own system's slash.
 * The largest seed, 2^64 - 1, is read here as 2^64, which is past its bound; as a text it keeps its digits.
 */
function spellForServer(input: Input, { type, choices, options }: InputSlot): Input {
  if (typeof input === "string" && /[\\/]/.test(input) && choices && !choices.includes(input)) {
    const forward = (name: unknown): string => String(name).replaceAll("\\", "/");
    return String(choices.find((choice) => forward(choice) === forward(input)) ?? input);
  }
  const isRoundedUp = type === "INT" && input === options.max && (input === 2 ** 63 || input === 2 ** 64);
  return isRoundedUp ? String(BigInt(input) - 1n) : input;
}

/** What is wrong with an input of a class that the task admits. The server checks few of them. */
function findAdmittedProblem(className: string, slot: InputSlot, input: Input): string | undefined {
  const { name, type, choices } = slot;
  if (isConfined(className, name)) return undefined;
  if (isLink(input)) return className === MATH && type === "STRING" ? "must be a plain value" : undefined;
  if (typeof input !== "string") {
    const holdsText = isObject(input) && Object.values(input).some((value) => typeof value !== "number");
    return holdsText ? "may hold only numbers" : undefined;
  }
  if (type === "*" || NUMBER_TYPES.includes(type) || choices?.includes(input)) return undefined;
  // A saver puts its format in the file's name. A missing model is left to the server, which lists those that it has.
  if (choices && !listsFiles(slot)) return `must be one of ${choices.join(", ")}`;
  if (!type.split(",").some((one) => TEXT_TYPES.includes(one))) return `must be of type ${type}, and not a text`;
  return isPathOrAddress(choices ? input.replace(/\s/g, "_") : input) ? "may not be a path or an address" : undefined;
}

interface Described {
  /** What lets its class run: the table, the task's own graphs, or the owner's trust. */
  standing: "listed" | "admitted" | "trusted";
  node: GraphNode;
  nodeClass: NodeClass;
  slots: InputSlot[];
}

function describeNode(
  id: string,
  { class_type, inputs }: SubmittedNode,
  nodeClass: NodeClass,
  taskNodes: TaskNodes,
): Described {
  const unlisted = taskNodes.classes.has(class_type) ? "admitted" : "trusted";
  const standing = NODE_TABLE.has(class_type) ? "listed" : unlisted;
  const isTrusted = standing === "trusted";
  const slots = slotsOf(nodeClass, inputs);
  const node: GraphNode = { class_type, inputs: {}, outputs: outputTypes(nodeClass) };
  for (const [name, given] of Object.entries(inputs)) {
    const slot = slots.find((declared) => declared.name === name);
    if (!slot && !isTrusted) continue;
    const input = slot?.type === UNREAD_TYPE ? null : normalizeInput(given, slot, isTrusted);
    if (input === undefined) {
      throw new Refused(
        `Node ${id}: ${name} must be a plain value or a link such as ["4", 0], with the node id in quotes.`,
      );
    }
    // Python takes "NaN" for a number, which passes every bound.
    if (typeof input === "string" && NUMBER_TYPES.includes(slot?.type ?? "") && !Number.isFinite(Number(input)))
      throw new Refused(`Node ${id}: ${name} must be a number.`);
    const problem = slot && standing === "admitted" && findAdmittedProblem(class_type, slot, input);
    if (problem) throw new Refused(`Node ${id}: ${name} ${problem}.`);
    node.inputs[name] = slot ? spellForServer(input, slot) : input;
  }
  return { standing, node, nodeClass, slots };
}

function findType(graph: Graph, value: Input | undefined): string {
  if (isLink(value)) return nodeAt(graph, value[0])?.outputs[value[1]] ?? MATCH_TYPE;
  if (typeof value === "number") return Number.isInteger(value) ? "INT" : "FLOAT";
  if (typeof value === "string") return "STRING";
  return typeof value === "boolean" ? "BOOLEAN" : MATCH_TYPE;
}

/** Gives each match-type output the type of what feeds it. One on a cycle, or fed by nothing, stays as it is. */
function resolveMatchTypes(graph: Graph, described: Map<string, Described>): void {
  const visited = new Set<string>();
  const typeOf = (input: Input | undefined): string => {
    if (isLink(input)) settle(input[0]);
    return findType(graph, input);
  };
  const settle = (id: string): void => {
    const entry = described.get(id);
    if (!entry || visited.has(id)) return;
    visited.add(id);
    const { node, nodeClass, slots } = entry;
    node.outputs = node.outputs.map((type, output) => {
      if (type !== MATCH_TYPE) return type;
      const matched = matchedSlots(nodeClass, output, slots).map(({ name }) => node.inputs[name]);
      const chosen = pastSwitches(graph, [id, output]);
      const isChosen = node.class_type === SWITCH && !(isLink(chosen) && chosen[0] === id);
      return (isChosen ? [chosen] : matched).map(typeOf).find((fed) => fed !== MATCH_TYPE) ?? MATCH_TYPE;
    });
  };
  for (const id of described.keys()) settle(id);
}

/** The server checks neither the type nor the value of what a match-type link carries, and the limits rely on both. */
function checkMatchedLink(
  graph: Graph,
  id: string,
  slot: InputSlot,
  link: Input,
  carried: string,
  isComputedByTrusted: boolean,
): void {
  if (slot.choices) {
    if (isComputedByTrusted || slot.choices.includes(resolve(graph, link))) return;
    throw new Refused(`Node ${id}: ${slot.name} must be one of its choices. Give it as a plain value.`);
  }
  if (typesFit(carried, slot.type) || (carried === "INT" && slot.type === "FLOAT")) return;
  throw new Refused(`Node ${id}: ${slot.name} needs ${slot.type}, but its link carries ${carried}.`);
}

/** A switch that an admitted class throws may pass on either branch, and its output has only one type. */
function checkOpenSwitch(graph: Graph, id: string, { inputs }: GraphNode): void {
  const [first, second] = [inputs.on_true, inputs.on_false].map((input) => {
    const type = findType(graph, input);
    return type === "INT" ? "FLOAT" : type;
  });
  if (!typesFit(String(first), String(second))) throw new Refused(`Node ${id}: both branches must be of one type.`);
}

function checkLinks(graph: Graph, described: Map<string, Described>, taskNodes: TaskNodes): void {
  const hasAdmitted = [...described.values()].some(({ standing }) => standing === "admitted");
  for (const [id, { standing, node, slots }] of described) {
    if (standing === "trusted") continue;
    if (hasAdmitted && node.class_type === SWITCH && resolve(graph, node.inputs.switch) === undefined)
      checkOpenSwitch(graph, id, node);
    for (const slot of slots) {
      const link = node.inputs[slot.name];
      if (!isLink(link)) continue;
      const source = described.get(link[0]);
      const carried = source?.node.outputs[link[1]];
      const isMatched = slot.template !== undefined || source?.nodeClass.output[link[1]] === MATCH_TYPE;
      const value = standing === "admitted" && slot.type === "STRING" ? resolve(graph, link) : undefined;
      const problem = value !== undefined && findAdmittedProblem(node.class_type, slot, value);
      if (problem) throw new Refused(`Node ${id}: ${slot.name} ${problem}.`);
      // A choice that comes by link could be any text, so it may pick no file.
      const mayTakeChoice = standing === "admitted" && carried === "COMBO" && !listsFiles(slot);
      const isChoice = slot.choices && [standing, source?.standing].includes("admitted") && !mayTakeChoice;
      if (!carried || !(isMatched || isChoice)) continue;
      const isComputedByTrusted = !mayRun(sourceOf(graph, link)?.class_type ?? SWITCH, [], taskNodes);
      checkMatchedLink(graph, id, slot, link, carried, isComputedByTrusted);
    }
  }
}

const SubmittedNode = z.object({
  class_type: z.string().max(MAX_CLASS_NAME),
  inputs: z.record(z.string(), z.unknown()),
});
type SubmittedNode = z.infer<typeof SubmittedNode>;
const Submitted = z.record(z.string().max(64), SubmittedNode);

/**
 * The graph with its links' types, and without the inputs that the server would ignore. Refuses any class that is
 * not in the table, `allowNodes` or `taskNodes`, even one that the server lacks: it may put another in its place.
 */
export async function typeGraph(
  value: unknown,
  classOf: ClassLookup,
  allowNodes: string[] = [],
  taskNodes = NO_TASK_NODES,
): Promise<Graph> {
  if (isObject(value) && Object.keys(value).length > MAX_NODES) {
    throw new Refused(`A graph may have at most ${MAX_NODES} nodes.`);
  }
  const parsed = Submitted.safeParse(value);
  if (!parsed.success) {
    throw new Refused(
      `Send an API-format graph, {"ID": {"class_type": ..., "inputs": {...}}} (${describeIssues(parsed.error)}).`,
    );
  }
  const described = new Map<string, Described>();
  for (const [id, submitted] of Object.entries(parsed.data)) {
    const name = submitted.class_type;
    const nodeClass = await runnableClass(name, classOf, allowNodes, taskNodes);
    if (!nodeClass) {
      const { message, missing } = await refuseClass(name, classOf, allowNodes, taskNodes);
      throw new Refused(`Node ${id}: ${message}`, missing);
    }
    described.set(id, describeNode(id, submitted, nodeClass, taskNodes));
  }
  const graph: Graph = Object.fromEntries([...described].map(([id, { node }]) => [id, node]));
  resolveMatchTypes(graph, described);
  checkLinks(graph, described, taskNodes);
  return graph;
}
