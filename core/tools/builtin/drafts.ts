import { ApiGraph, type Client, History } from "../../comfy/client.ts";
import { isObject, tryJson } from "../../record/json.ts";

export interface DraftNode {
  class_type: string;
  inputs: Record<string, unknown>;
  _meta?: { title?: unknown };
}

/** A workflow's nodes by their ids. A node is never changed, only replaced, so drafts share most of theirs. */
export type Nodes = Map<string, DraftNode>;

function readNodes(graph: unknown): Nodes | undefined {
  if (!isObject(graph) || Object.keys(graph).length === 0 || !ApiGraph.safeParse(graph).success) return undefined;
  return new Map(Object.entries(graph as Record<string, DraftNode>));
}

/** The workflows that one attempt can edit: those attached to its task, and each that it has sent, even in vain. */
export class Drafts {
  readonly #attached = new Map<string, Nodes>();
  readonly #drafts = new Map<string, Nodes>();
  /** The server's copy of a job has no titles. */
  readonly #jobs = new Map<string, Nodes>();

  constructor(texts: Record<string, string> = {}) {
    for (const [name, text] of Object.entries(texts)) {
      const nodes = readNodes(tryJson(text));
      if (nodes) this.#attached.set(name, nodes);
    }
  }

  /** The last draft's name. */
  get latest(): string | undefined {
    return [...this.#drafts.keys()].at(-1);
  }

  isAttached(name: string): boolean {
    return this.#attached.has(name);
  }

  /** Gives the draft's name, or undefined if `graph` is no workflow. */
  keep(graph: unknown): string | undefined {
    const nodes = readNodes(graph);
    if (nodes) this.#drafts.set(`draft-${this.#drafts.size + 1}`, nodes);
    return nodes && this.latest;
  }

  noteJob(id: unknown, graph: unknown): void {
    const nodes = readNodes(graph);
    if (nodes) this.#jobs.set(String(id), nodes);
  }

  /**
   * A copy, by a file's or a draft's name or a job's id. With none, of the latest draft, else the one attachment, else
   * the latest job. If that names none, the names that there are.
   */
  async open(wanted: string | undefined, comfy: Client): Promise<{ name: string; nodes: Nodes } | string[]> {
    const own = new Map([...this.#attached, ...this.#drafts, ...this.#jobs]);
    const [file, secondFile] = this.#attached.keys();
    const name = wanted ?? this.latest ?? (secondFile ? undefined : file);
    const spelt = name && [name, `${name}.json`, name.replace(/^.*[\\/]/, "")].find((form) => own.has(form));
    if (spelt) return { name: spelt, nodes: new Map(own.get(spelt)) };

    const history = await comfy.get("/history", History);
    const jobs = Object.keys(history);
    const names = [...this.#attached.keys(), ...[...this.#drafts.keys()].reverse(), ...jobs];
    const job = name === undefined && !file ? jobs.at(-1) : jobs.find((id) => id === name);
    // Whatever it was called, only one can be meant.
    const chosen = job ?? (names.length === 1 ? names[0] : undefined);
    const nodes = chosen && (own.get(chosen) ?? readNodes(history[chosen]?.prompt[2]));
    return nodes ? { name: chosen, nodes: new Map(nodes) } : names;
  }
}
