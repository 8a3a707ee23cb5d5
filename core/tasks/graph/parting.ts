import { canonical } from "../../record/json.ts";
import type { Graph, GraphNode, Input } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { isLink, nodeAt, resolve, sourceOf } from "./graph.ts";

const MAX_DIFFERENCES = 3;
const MAX_VALUE = 60;
const IGNORED = ["filename_prefix"];
/** Inputs that two classes call by different names. */
const ALIASES: Record<string, string> = { noise_seed: "seed", scale_method: "upscale_method" };

function inputsOf(node: GraphNode): Map<string, Input> {
  const kept = Object.entries(node.inputs).filter(([name]) => !IGNORED.includes(name));
  return new Map(kept.map(([name, input]) => [Object.hasOwn(ALIASES, name) ? String(ALIASES[name]) : name, input]));
}

/** An input's value as JSON. Undefined for a link that carries no plain value. */
function jsonOf(graph: Graph, input: Input | undefined): string | undefined {
  const value = isLink(input) ? resolve(graph, input) : input;
  return value === undefined ? undefined : canonical(value);
}

/** Two classes that share inputs do much the same, so what feeds them can be compared further. */
function areAlike(one: GraphNode, other: GraphNode): boolean {
  const names = inputsOf(other);
  const shared = [...inputsOf(one).keys()].filter((name) => names.has(name));
  return one.class_type === other.class_type || shared.length > 1;
}

/**
 * Where the graph behind one saved picture parts from the reference's: the settings first, then the links. It explains
 * a difference between pictures, and decides nothing, since graphs that differ may still be equivalent.
 */
export function partingOf(made: [Graph, string], reference: [Graph, string]): string[] {
  const [[graph, saver], [model, modelSaver]] = [made, reference];
  const [settings, links] = [new Set<string>(), new Set<string>()];
  const pending: [string, string][] = [[saver, modelSaver]];
  const visited = new Set<string>();

  const compare = (where: string, given: Input | undefined, wanted: Input): void => {
    const [value, wantedValue] = [jsonOf(graph, given), jsonOf(model, wanted)];
    if (value !== undefined && wantedValue !== undefined && value !== wantedValue)
      settings.add(`${where} is ${cut(value, MAX_VALUE)} where the reference has ${cut(wantedValue, MAX_VALUE)}`);
    const [source, wantedSource] = [sourceOf(graph, given), sourceOf(model, wanted)];
    if (!wantedSource || !isLink(wanted) || wantedValue !== undefined) return;
    if (!source || !isLink(given))
      links.add(`${where} is not linked, where the reference has ${wantedSource.class_type}`);
    else if (!areAlike(source, wantedSource))
      links.add(`${where} comes from ${source.class_type}, where the reference has ${wantedSource.class_type}`);
    else if (source.class_type === wantedSource.class_type && given[1] !== wanted[1])
      links.add(`${where} takes output ${given[1]} of ${source.class_type}, where the reference takes ${wanted[1]}`);
    else pending.push([given[0], wanted[0]]);
  };

  for (const [id, wantedId] of pending) {
    const [node, wantedNode] = [nodeAt(graph, id), nodeAt(model, wantedId)];
    if (!node || !wantedNode || visited.has(JSON.stringify([id, wantedId]))) continue;
    visited.add(JSON.stringify([id, wantedId]));
    const inputs = inputsOf(node);
    for (const [name, wanted] of inputsOf(wantedNode)) {
      if (inputs.has(name) || node.class_type === wantedNode.class_type)
        compare(`${name} of node ${id} (${node.class_type})`, inputs.get(name), wanted);
    }
  }
  return [...settings, ...links].slice(0, MAX_DIFFERENCES);
}
