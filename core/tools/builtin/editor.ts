import type { ClassLookup } from "../../comfy/classes.ts";
import { type InputSlot, outputTypes, slotsOf, typesFit } from "../../comfy/inputs.ts";
import { isObject } from "../../record/json.ts";
import { cut } from "../../record/text.ts";
import { ToolFailure } from "./action.ts";
import type { DraftNode, Nodes } from "./drafts.ts";
import { readLink, readPlainValue, type WrittenLink } from "./edit-values.ts";

export const SET_EXAMPLE = '{"node": "ID", "input": "NAME", "value": VALUE}';
const MAX_NAME = 64;
const MAX_CANDIDATES = 8;

/** What models call an edit's fields. */
const FIELDS = {
  node: ["node", "node_id", "id"],
  input: ["input", "input_name", "field"],
  value: ["value", "new_value", "link"],
  class_type: ["class_type", "class"],
  inputs: ["inputs"],
  remove: ["remove", "delete"],
  verb: ["op", "action", "type"],
  meta: ["_meta"],
};
const FIELD_NAMES = Object.values(FIELDS).flat();

const quote = (name: unknown): string => JSON.stringify(cut(String(name), MAX_NAME));
const fold = (name: unknown): string => String(name).trim().toLowerCase();

/** Applies edits to a workflow's nodes. One that cannot be applied throws a ToolFailure, and changes nothing. */
export class Editor {
  readonly #nodes: Nodes;
  readonly #classOf: ClassLookup;

  constructor(nodes: Nodes, classOf: ClassLookup) {
    this.#nodes = nodes;
    this.#classOf = classOf;
  }

  /** The id of the node with this id, title or class. Undefined if there is none. */
  #findNode(name: string): string | undefined {
    const id = [name, name.trim().replace(/^(node)?[\s#_]*/i, "")].find((form) => this.#nodes.has(form));
    if (id !== undefined) return id;
    const select = (read: (node: DraftNode) => unknown): string[] =>
      [...this.#nodes].flatMap(([key, node]) => (fold(read(node) ?? "") === fold(name) ? [key] : []));
    const titled = select((node) => node._meta?.title);
    const found = titled.length > 0 ? titled : select((node) => node.class_type);
    if (found.length <= 1) return found[0];
    const ids = `${found.slice(0, MAX_CANDIDATES).join(", ")}${found.length > MAX_CANDIDATES ? ", ..." : ""}`;
    throw new ToolFailure(`${found.length} nodes are called ${quote(name)} (${ids}). Give the id of one.`);
  }

  #freeId(): string {
    return String(Math.max(0, ...[...this.#nodes.keys()].map(Number).filter(Number.isSafeInteger)) + 1);
  }

  async #resolveLink({ node, output }: WrittenLink, name: string, slot?: InputSlot): Promise<[string, number]> {
    const id = this.#findNode(node);
    // A later edit may add it.
    if (output !== undefined) return [id ?? node, output];
    const source = id === undefined ? undefined : await this.#classOf(this.#nodes.get(id)?.class_type ?? "");
    const types = source ? outputTypes(source) : [];
    const fitting = types.flatMap((type, index) => (typesFit(type, slot?.type ?? "*") ? [index] : []));
    if (id !== undefined && fitting.length === 1) return [id, fitting[0] as number];
    throw new ToolFailure(`${name} needs a link, ["ID", OUTPUT_INDEX], to an output of type ${slot?.type ?? "*"}.`);
  }

  async #setInput(id: string, node: DraftNode, written: string, value: unknown): Promise<DraftNode> {
    const nodeClass = await this.#classOf(node.class_type);
    const slots = nodeClass ? slotsOf(nodeClass) : [];
    const bare = fold(written).replace(/^inputs\./, "");
    const slot =
      slots.find(({ name }) => name === written) ??
      slots.find(({ name }) => [bare, `${bare}_name`].includes(fold(name)));
    // The server would drop it without a word.
    if (nodeClass && !slot) {
      const names = [...new Set(slots.map(({ name }) => name))].slice(0, 20).join(", ");
      throw new ToolFailure(`node ${id} (${node.class_type}) has no input ${quote(written)}. It has: ${names}.`);
    }
    const name = slot?.name ?? written;
    if (value === undefined || value === null) throw new ToolFailure(`give a "value" for ${name}.`);
    const link = readLink(value, slot);
    const input = link ? await this.#resolveLink(link, name, slot) : readPlainValue(value, slot);
    if (slot?.type === "BOOLEAN" && typeof input === "string") throw new ToolFailure(`${name} must be true or false.`);
    return { ...node, inputs: { ...node.inputs, [name]: input } };
  }

  /** The node that an edit is about, which is a new one if the edit gives a class for a free id. */
  async #openNode(name: string, class_type: unknown): Promise<[id: string, node: DraftNode]> {
    const id = this.#findNode(name);
    const node = id === undefined ? undefined : this.#nodes.get(id);
    if (id !== undefined && node) {
      if (class_type === undefined || class_type === node.class_type) return [id, node];
      throw new ToolFailure(
        `node ${id} is a ${node.class_type}. To change its inputs, leave class_type out. To add a node, use a free ` +
          `id such as "${this.#freeId()}". To replace it, remove it first.`,
      );
    }
    if (class_type === undefined)
      throw new ToolFailure(`there is no node ${quote(name)}. Give a node's id, or a class_type to add one.`);
    if (!(await this.#classOf(String(class_type))))
      throw new ToolFailure(`no class called ${quote(class_type)} can run here. Look up its exact name.`);
    return [name, { class_type: String(class_type), inputs: {} }];
  }

  async #remove(name: string, input: unknown): Promise<void> {
    const [id, node] = await this.#openNode(name, undefined);
    if (input === undefined) {
      this.#nodes.delete(id);
      return;
    }
    const { [String(input)]: removed, ...inputs } = node.inputs;
    if (removed === undefined) throw new ToolFailure(`node ${id} has no input ${quote(input)} to remove.`);
    this.#nodes.set(id, { ...node, inputs });
  }

  async apply(edit: unknown): Promise<void> {
    if (!isObject(edit)) throw new ToolFailure(`write it as ${SET_EXAMPLE}.`);
    // Models that fill in every field leave the ones that they do not mean empty.
    const read = (field: keyof typeof FIELDS): unknown =>
      FIELDS[field].map((key) => edit[key]).find((given) => (given ?? "") !== "");
    const [name, input, inputs, class_type] = [read("node"), read("input"), read("inputs"), read("class_type")];
    if (typeof name !== "string" && typeof name !== "number")
      throw new ToolFailure(`say which node, as in ${SET_EXAMPLE}.`);
    if (fold(read("remove")) === "true" || /^(remove|delete)/.test(fold(read("verb")))) {
      if (read("value") !== undefined) throw new ToolFailure('give a "value" or "remove", and not both.');
      return this.#remove(String(name), input);
    }
    const values = [
      ...Object.entries(isObject(inputs) ? inputs : {}),
      ...Object.entries(isObject(input) ? input : {}),
      // As in {"node": "5", "steps": 4}.
      ...Object.entries(edit).filter(([key]) => !FIELD_NAMES.includes(key) && input === undefined),
    ];
    if (input !== undefined && !isObject(input)) values.push([String(input), read("value") ?? edit.value]);
    let [id, node] = await this.#openNode(String(name), class_type);
    if (input === undefined && read("value") !== undefined) {
      // A primitive's one input has the name of the edit's own field.
      if (!node.class_type.startsWith("Primitive")) throw new ToolFailure(`say which "input" of node ${id} to set.`);
      values.push(["value", read("value")]);
    }
    if (values.length === 0 && class_type === undefined)
      throw new ToolFailure(`say what to set, as in ${SET_EXAMPLE}.`);
    for (const [key, value] of values) node = await this.#setInput(id, node, key, value);
    this.#nodes.set(id, node);
  }
}
