import { ApiGraph, type Client, type NodeClass } from "../../comfy/client.ts";
import { type InputSlot, slotsOf, typesFit } from "../../comfy/inputs.ts";
import { FILE_INPUTS } from "../../comfy/media-nodes.ts";
import { MAX_NODES, Refused, typeGraph } from "../../comfy/witness/guard.ts";
import { checkCycles, runningIds } from "../../comfy/witness/limits.ts";
import type { Graph, GraphNode, Input, Link } from "../../record/schema.ts";
import { isLink, nodeAt } from "../../tasks/graph/graph.ts";
import { fetchRefusal, offeredClass } from "./nodes.ts";

const MAX_CHOICES = 60;
/** The server accepts a plain value for one of these, and fails when it runs the node. */
const LINKED_TYPES = [
  "IMAGE",
  "MASK",
  "LATENT",
  "MODEL",
  "CLIP",
  "VAE",
  "CONDITIONING",
  "SIGMAS",
  "SAMPLER",
  "GUIDER",
  "NOISE",
];

function linkProblem(
  graph: Graph,
  classes: Map<string, NodeClass>,
  slot: InputSlot,
  [id, output]: Link,
): string | undefined {
  // The declared type, as the server compares it. The witness has checked what a match-type link really carries.
  const declared = classes.get(nodeAt(graph, id)?.class_type ?? "")?.output[output];
  const fits = declared !== undefined && typesFit(typeof declared === "string" ? declared : "COMBO", slot.type);
  return fits ? undefined : `${slot.name} needs a link to an output of type ${slot.type}`;
}

function numberProblem({ name, type, options }: InputSlot, value: Input): string | undefined {
  const isWhole = type === "INT";
  const isReadable = typeof value !== "string" || (isWhole ? /^\s*[-+]?\d+\s*$/ : /\d/).test(value);
  const number = isWhole ? Math.trunc(Number(value)) : Number(value);
  if (value === null || !isReadable || Number.isNaN(number))
    return `${name} must be a${isWhole ? " whole" : ""} number`;
  if (typeof options.min === "number" && number < options.min) return `${name} must be at least ${options.min}`;
  return typeof options.max === "number" && number > options.max ? `${name} must be at most ${options.max}` : undefined;
}

function valueProblem(node: GraphNode, slot: InputSlot, value: Input): string | undefined {
  const { name, type, choices } = slot;
  // A loader may also name an output, which its list leaves out.
  if (FILE_INPUTS.get(node.class_type) === name) return undefined;
  if (choices) {
    const more = choices.length > MAX_CHOICES ? `, and ${choices.length - MAX_CHOICES} more` : "";
    return choices.includes(value) ? undefined : `${name} must be one of ${choices.slice(0, MAX_CHOICES)}${more}`;
  }
  if (type === "INT" || type === "FLOAT") return numberProblem(slot, value);
  const needsLink = type.split(",").every((one) => LINKED_TYPES.includes(one)) && (value !== null || slot.required);
  return needsLink ? `${name} needs a link to an output of type ${type}` : undefined;
}

function findNodeProblems(graph: Graph, classes: Map<string, NodeClass>, id: string): string[] {
  const node = nodeAt(graph, id);
  const nodeClass = node && classes.get(node.class_type);
  if (!node || !nodeClass) return [];
  const problemWith = (slot: InputSlot): string | undefined => {
    const value = node.inputs[slot.name];
    if (value === undefined) return slot.required ? `${slot.name} is missing` : undefined;
    return isLink(value) ? linkProblem(graph, classes, slot, value) : valueProblem(node, slot, value);
  };
  return slotsOf(nodeClass, node.inputs).flatMap((slot) => {
    const problem = problemWith(slot);
    return problem ? [`node ${id}: ${problem}`] : [];
  });
}

/** A misspelt optional input is dropped without a word, by the witness and the server alike. */
function ignoredInputs(submitted: ApiGraph, graph: Graph): string[] {
  return Object.entries(submitted).flatMap(([id, { class_type, inputs }]) =>
    Object.keys(inputs)
      .filter((name) => !Object.hasOwn(nodeAt(graph, id)?.inputs ?? {}, name))
      .map((name) => `node ${id}: ${name} is ignored, since this ${class_type} has no such input`),
  );
}

type Findings = { problems: string[]; warnings?: string[] };

async function findings(submitted: ApiGraph, comfy: Client): Promise<Findings> {
  const nodes = Object.entries(submitted);
  if (nodes.length > MAX_NODES) return { problems: [`A graph may have at most ${MAX_NODES} nodes.`] };
  const classes = new Map<string, NodeClass>();
  const refused: string[] = [];
  for (const [id, { class_type }] of nodes) {
    const nodeClass = classes.get(class_type) ?? (await offeredClass(class_type, comfy));
    if (nodeClass) classes.set(class_type, nodeClass);
    else
      refused.push(
        `node ${id}: ${(await fetchRefusal(class_type, comfy))?.message ?? `there is no class ${class_type}`}`,
      );
  }
  if (refused.length > 0) return { problems: refused };

  const graph = await typeGraph(submitted, async (name) => classes.get(name), [...classes.keys()]);
  checkCycles(graph);
  const ids = Object.keys(graph);
  const savesAnImage = [...classes.values()].some(({ output_node }) => output_node);
  // The server looks only at the nodes that feed an output.
  const running = savesAnImage ? runningIds(graph) : ids;
  const problems = running.flatMap((id) => findNodeProblems(graph, classes, id));
  const idle = ids.filter((id) => !running.includes(id)).map((id) => `node ${id} feeds no output, so it will not run`);
  const warnings = [...ignoredInputs(submitted, graph), ...idle];
  return {
    problems: savesAnImage ? problems : [...problems, "no node saves an image"],
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

/** What the witness or the server would refuse in a graph, short of a task's limits, and what they would ignore. */
export async function validate(workflow: unknown, comfy: Client): Promise<Findings & { valid: boolean }> {
  const submitted = ApiGraph.safeParse(workflow).data;
  if (!submitted) return { valid: false, problems: ["every node needs class_type and inputs"] };
  try {
    const found = await findings(submitted, comfy);
    return { valid: found.problems.length === 0, ...found };
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return { valid: false, problems: [error.message] };
  }
}
