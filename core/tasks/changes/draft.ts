import { isObject } from "../../record/json.ts";
import type { Graph, GraphNode } from "../../record/schema.ts";
import type { Value } from "../graph/graph.ts";
import type { Workflow } from "../moves.ts";
import type { Random } from "../random.ts";
import { applyEdits, asGraph, type Edit, slotKey } from "./edits.ts";
import { nameNodes } from "./names.ts";
import { findLiveSlots } from "./reach.ts";
import { listSettings, type Setting } from "./settings.ts";

export interface Change {
  note: string;
  edits: Edit[];
}

/** What /object_info says of each class's inputs. */
export type Classes = ReadonlyMap<string, { input: { required?: Record<string, unknown[]> } }>;

function isAllowed([type, more]: unknown[], value: Value): boolean {
  const { min = -Infinity, max = Infinity, options } = isObject(more) ? more : {};
  const choices = type === "COMBO" ? options : type;
  if (Array.isArray(choices)) return choices.includes(value);
  return typeof value !== "number" || (value >= Number(min) && value <= Number(max));
}

/**
 * A workflow with the changes so far. No input is written twice, and each change keeps an input that reaches what is
 * saved. So each one shows, whichever others are made.
 */
export class Draft {
  readonly changes: Change[] = [];
  readonly names: Map<string, string>;
  readonly random: Random;
  graph: Graph;
  live: Set<string>;
  settings: Setting[];
  readonly #classes: Classes | undefined;
  readonly #written = new Set<string>();

  constructor(workflow: Workflow, random: Random, classes?: Classes, mayUseIds?: boolean) {
    this.graph = asGraph(workflow);
    this.random = random;
    this.#classes = classes;
    this.names = nameNodes(this.graph, mayUseIds);
    this.live = findLiveSlots(this.graph);
    this.settings = listSettings(this.graph, this.live, this.names);
  }

  isWritten(place: Pick<Edit, "node" | "input">): boolean {
    return this.#written.has(slotKey(place));
  }

  read({ node, input }: Setting): Value {
    return this.graph[node]?.inputs[input] as Value;
  }

  /** The other values that a setting may take. */
  listOptions(setting: Setting): Value[] {
    const { graph } = this;
    const { rule, user } = setting;
    const use = { graph, node: graph[user.node] as GraphNode, input: user.input, value: this.read(setting) };
    return rule.options(use, this.random).filter((value) => this.#fits(setting, value));
  }

  accepts(setting: Setting, value: Value): boolean {
    const options = this.listOptions(setting);
    const isExact = Number.isSafeInteger(value) && this.#fits(setting, value);
    return setting.rule.isFree ? options.length > 0 && isExact : options.includes(value);
  }

  /** Makes a change, unless it writes over an earlier one or hides one. */
  add(change: Change): boolean {
    if (change.edits.some((edit) => this.isWritten(edit))) return false;
    const graph = asGraph(applyEdits(this.graph, change.edits));
    const reroutes = change.edits.some(({ value }) => typeof value === "boolean" || Array.isArray(value));
    if (reroutes) {
      const live = findLiveSlots(graph);
      const shows = ({ edits }: Change): boolean => edits.some((edit) => live.has(slotKey(edit)));
      if (![...this.changes, change].every(shows)) return false;
      this.live = live;
      this.settings = listSettings(graph, live, this.names);
    }
    this.graph = graph;
    this.changes.push(change);
    for (const edit of change.edits) this.#written.add(slotKey(edit));
    return true;
  }

  #fits(setting: Setting, value: Value): boolean {
    const { node, input } = setting.user;
    const spec = this.#classes?.get(this.graph[node]?.class_type ?? "")?.input.required?.[input];
    return value !== this.read(setting) && (!spec || isAllowed(spec, value));
  }
}
