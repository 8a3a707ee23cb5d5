import { describeIssues } from "../../record/json.ts";
import { cut } from "../../record/text.ts";
import { type ClassLookup, readableClasses } from "../classes.ts";
import type { ApiGraph } from "../client.ts";
import { slotsOf } from "../inputs.ts";
import { describeNode, expandSubgraphs, type PlacedNode, readValues } from "./expand.ts";
import { ConversionError, EditorWorkflow, isActive } from "./format.ts";
import { findSource, RELAYS } from "./links.ts";
import { fitsWidget, isWidget, resolveDynamicPrompt } from "./widgets.ts";

const EDITOR_ONLY = ["Note", "MarkdownNote", "PrimitiveNode", ...RELAYS];
/** The nodes of the pack Use Everywhere, whose code in the editor makes links that the file does not hold. */
const BROADCASTER = /^(Anything|Prompts|Seed) Everywhere/;

export interface Conversion {
  graph: ApiGraph;
  /** The titles that the owner gave, by node id. */
  titles: Record<string, string>;
  /** Why a node is not as the editor would export it, by its id. No graph that needs such a node may be used. */
  faults: Map<string, string>;
  /** The ids of the nodes whose prompt has an {a|b}, of which the first was taken. */
  drawn: string[];
}

function explainUnknownClass(type: string): string {
  if (/^workflow[>/]/.test(type)) return "is a group node, which the editor must first turn into a subgraph";
  if (/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(type)) return "is a subgraph that the file does not define";
  return "is of a class that the server lacks";
}

/** A bare list would be taken for a link. */
function wrapList(value: unknown, type?: string): unknown {
  if (!Array.isArray(value)) return value;
  return type === "CURVE" ? { __type__: type, __value__: value } : { __value__: value };
}

function convertNode(placed: PlacedNode, { graph, titles, faults, drawn }: Conversion): void {
  const { id, node, nodeClass, values } = placed;
  const slots = nodeClass ? slotsOf(nodeClass, Object.fromEntries(values)) : [];
  const inputs = new Map<string, unknown>();
  const withChoices = new Set<string>();
  for (const [name, value] of values) {
    const slot = slots.find((each) => each.name === name);
    const prompt = slot?.options.dynamicPrompts && typeof value === "string" ? resolveDynamicPrompt(value) : undefined;
    if (prompt?.hasChoices) withChoices.add(name);
    if (value !== undefined) inputs.set(name, prompt ? prompt.text : wrapList(value, slot?.type));
  }

  let fault = nodeClass ? placed.fault : explainUnknownClass(node.type);
  for (const input of node.inputs) {
    try {
      const source = findSource(placed, input);
      const given = source && ("link" in source ? source.link : wrapList(source.value));
      if (given === undefined) continue;
      inputs.set(input.name, given);
      withChoices.delete(input.name);
    } catch (error) {
      if (!(error instanceof ConversionError)) throw error;
      fault ??= `has an input, ${input.name}, that ${error.message}`;
    }
  }
  const misfit = slots.filter(isWidget).find((slot) => {
    const value = inputs.get(slot.name);
    return value !== undefined && !Array.isArray(value) && !fitsWidget(slot, value);
  });
  if (misfit) {
    const value = cut(JSON.stringify(inputs.get(misfit.name)), 60);
    fault ??= `has ${value} for ${misfit.name}, so it was saved by another version of that class`;
  }

  graph[id] = { class_type: node.type, inputs: Object.fromEntries(inputs) };
  if (node.title) titles[id] = node.title;
  if (fault) faults.set(id, `${describeNode(placed)} ${fault}`);
  if (withChoices.size > 0) drawn.push(id);
}

/** The graph that the editor's Export (API) gives for a workflow that it saved. Throws a ConversionError. */
export async function convertWorkflow(saved: unknown, lookUpClass: ClassLookup): Promise<Conversion> {
  const parsed = EditorWorkflow.safeParse(saved);
  if (!parsed.success) throw new ConversionError(describeIssues(parsed.error));
  const all = expandSubgraphs(parsed.data);
  const real = all.filter(({ node, inside }) => !inside && !EDITOR_ONLY.includes(node.type));
  readValues(all, await readableClasses([...new Set(real.map(({ node }) => node.type))], lookUpClass));

  const running = real.filter(({ node }) => isActive(node));
  const broadcaster = running.find(({ node }) => BROADCASTER.test(node.type));
  if (broadcaster)
    throw new ConversionError(`${describeNode(broadcaster)} makes links that only the editor can follow`);
  const host = all.find(({ inside, fault }) => inside && fault);
  if (host) throw new ConversionError(`${describeNode(host)} ${host.fault}`);

  const conversion: Conversion = { graph: {}, titles: {}, faults: new Map(), drawn: [] };
  for (const placed of running) convertNode(placed, conversion);
  return conversion;
}
