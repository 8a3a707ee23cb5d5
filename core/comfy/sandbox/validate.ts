import { isObject } from "../../record/json.ts";
import type { ApiGraph } from "../client.ts";
import { typesFit } from "../inputs.ts";
import { inputSpecs, type SandboxNode } from "./node-class.ts";

// A model reads these errors, and is scored on what it makes of them, so they have the real server's wording.

interface Problem {
  type: string;
  message: string;
  details: string;
  extra_info: Record<string, unknown>;
}

export interface Validation {
  /** The output nodes that can run. A graph with any is accepted, whatever else is wrong with it. */
  outputs: string[];
  error?: Problem;
  node_errors: Record<string, { errors: Problem[]; dependent_outputs: string[]; class_type: string }>;
}

/** A longer list of choices is left out of an error. */
const MAX_LISTED = 20;

function problem(type: string, message: string, details = "", extra_info: Problem["extra_info"] = {}): Problem {
  return { type, message, details, extra_info };
}

/** As Python's `str` writes a plain value. */
function pythonText(value: unknown): string {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (isObject(value)) return JSON.stringify(value);
  return value === null ? "None" : String(value);
}

function pythonRepr(value: unknown): string {
  if (typeof value !== "string") return pythonText(value);
  return value.includes("'") ? JSON.stringify(value) : `'${value}'`;
}

/** Why Python's `int` or `float` would not take a value, if it would not. */
function explainNonNumber(given: unknown, isWhole: boolean): string | undefined {
  if (typeof given === "object") {
    const takes = isWhole
      ? "int() argument must be a string, a bytes-like object"
      : "float() argument must be a string";
    return `${takes} or a real number, not '${given ? "dict" : "NoneType"}'`;
  }
  if (typeof given !== "string") return undefined;
  if (isWhole) return /^\s*[-+]?\d+\s*$/.test(given) ? undefined : `invalid literal for int() with base 10: '${given}'`;
  const isDecimal = /^\s*[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?\s*$/i.test(given);
  return isDecimal ? undefined : `could not convert string to float: '${given}'`;
}

/** Checks a plain value, and stores it converted, as the server does. */
function checkValue(inputs: Record<string, unknown>, name: string, spec: unknown[]): Problem | undefined {
  const [type, options = {}] = spec as [unknown, { min?: number; max?: number; options?: unknown[] }?];
  const given = inputs[name];
  const info = { input_name: name, input_config: spec, received_value: given };
  const choices = Array.isArray(type) ? type : type === "COMBO" && options.options;
  if (choices && !choices.includes(given)) {
    const isLong = choices.length > MAX_LISTED;
    const list = isLong ? `(list of length ${choices.length})` : `[${choices.map(pythonRepr).join(", ")}]`;
    const details = `${name}: ${pythonRepr(given)} not in ${list}`;
    return problem("value_not_in_list", "Value not in list", details, { ...info, input_config: isLong ? null : spec });
  }
  if (type === "STRING") inputs[name] = pythonText(given);
  if (type === "BOOLEAN") inputs[name] = Boolean(given);
  if (type !== "INT" && type !== "FLOAT") return undefined;
  const flaw = explainNonNumber(given, type === "INT");
  if (flaw) {
    const message = `Failed to convert an input value to a ${type} value`;
    return problem("invalid_input_type", message, `${name}, ${pythonText(given)}, ${flaw}`, info);
  }
  const value = type === "INT" ? Math.trunc(Number(given)) : Number(given);
  inputs[name] = value;
  const { min = value, max = value } = options;
  const show = (number: number): string => (type === "FLOAT" && number % 1 === 0 ? number.toFixed(1) : `${number}`);
  if (value < min)
    return problem("value_smaller_than_min", `Value ${show(value)} smaller than min of ${show(min)}`, name, info);
  if (value > max)
    return problem("value_bigger_than_max", `Value ${show(value)} bigger than max of ${show(max)}`, name, info);
  return undefined;
}

function findUnknownClass(submitted: Record<string, unknown>, classes: Map<string, SandboxNode>): Problem | undefined {
  for (const [id, node] of Object.entries(submitted)) {
    const { class_type, inputs } = isObject(node) ? node : ({} as Record<string, unknown>);
    if (isObject(inputs) && classes.has(String(class_type))) continue;
    const message = class_type
      ? `Node '${class_type}' not found. The custom node may not be installed.`
      : `Node 'ID #${id}' has no class_type. The workflow may be corrupted or a custom node is missing.`;
    return problem("missing_node_type", message, `Node ID '#${id}'`);
  }
  return undefined;
}

/** What is wrong with the nodes that feed a graph's outputs. */
class GraphCheck {
  /** A node that is missing here is right, or was not reached. One with no problems of its own has a wrong source. */
  readonly invalid = new Map<string, Problem[]>();
  readonly #valid = new Set<string>();
  readonly #graph: Map<string, ApiGraph[string]>;
  readonly #classes: Map<string, SandboxNode>;
  readonly #hasFile: (name: string) => boolean;

  constructor(graph: ApiGraph, classes: Map<string, SandboxNode>, hasFile: (name: string) => boolean) {
    this.#graph = new Map(Object.entries(graph));
    this.#classes = classes;
    this.#hasFile = hasFile;
  }

  #classAt(id: string): SandboxNode | undefined {
    return this.#classes.get(this.#graph.get(id)?.class_type ?? "");
  }

  /** The server's validator trips over a link that leads nowhere, and reports only Python's exception. */
  #describeDeadLink([id, output]: unknown[]): string | undefined {
    const source = this.#classAt(id as string);
    if (!source) return pythonRepr(id);
    return source.outputs[output as number] ? undefined : `${source.module ? "list" : "tuple"} index out of range`;
  }

  #checkInput({ class_type, inputs }: ApiGraph[string], name: string, spec: unknown[]): Problem | undefined {
    const given = inputs[name];
    const info = { input_name: name };
    if (Array.isArray(given)) {
      const carried = this.#classAt(given[0])?.outputs[given[1]] ?? "";
      const [type] = spec;
      if (typesFit(carried, String(type))) return undefined;
      const wanted = Array.isArray(type) ? `[${type.map(pythonRepr).join(", ")}]` : type;
      const details = `${name}, received_type(${carried}) mismatch input_type(${wanted})`;
      return problem("return_type_mismatch", "Return type mismatch between linked nodes", details, info);
    }
    if (this.#classes.get(class_type)?.loads !== name) return checkValue(inputs, name, spec);
    const details = `${name} - Invalid ${name === "image" ? name : "video"} file: ${given}`;
    return this.#hasFile(String(given))
      ? undefined
      : problem("custom_validation_failed", "Custom validation failed for node", details, info);
  }

  /** `path` holds the nodes that led here, and `via` is the input of the last of them. */
  isValid(id: string, path: string[] = [], via?: string): boolean {
    if (this.#valid.has(id) || this.invalid.has(id)) return this.#valid.has(id);
    if (path.includes(id)) {
      const cycle = [...path.slice(path.indexOf(id)), id];
      const details = cycle.map((step) => `${step} (${this.#graph.get(step)?.class_type})`).join(" -> ");
      for (const step of cycle)
        this.invalid.set(step, [problem("dependency_cycle", "Dependency cycle detected", details)]);
      return false;
    }
    const [node, nodeClass] = [this.#graph.get(id) as ApiGraph[string], this.#classAt(id) as SandboxNode];
    const problems: Problem[] = [];
    let hasValidSources = true;
    for (const [name, spec] of inputSpecs(nodeClass)) {
      const given = node.inputs[name];
      if (given === undefined) {
        if (name in nodeClass.inputs)
          problems.push(problem("required_input_missing", "Required input is missing", name, { input_name: name }));
        continue;
      }
      const exception = Array.isArray(given) && this.#describeDeadLink(given);
      if (exception) {
        const [type, what] = via ? ["inner_validation", "inner node"] : ["validation", "node"];
        const message = `Exception when validating ${what}`;
        this.invalid.set(id, [problem(`exception_during_${type}`, message, exception, { input_name: via })]);
        return false;
      }
      const found = this.#checkInput(node, name, spec);
      if (found) problems.push(found);
      else if (Array.isArray(given) && !this.isValid(given[0], [...path, id], name)) hasValidSources = false;
    }
    if (hasValidSources && problems.length === 0) this.#valid.add(id);
    else this.invalid.set(id, [...(this.invalid.get(id) ?? []), ...problems]);
    return this.#valid.has(id);
  }
}

export function validate(
  submitted: unknown,
  classes: Map<string, SandboxNode>,
  hasFile: (name: string) => boolean,
): Validation {
  const refuse = (error: Problem): Validation => ({ outputs: [], error, node_errors: {} });
  if (!isObject(submitted)) return refuse(problem("no_prompt", "No prompt provided", "No prompt provided"));
  const unknown = findUnknownClass(submitted, classes);
  if (unknown) return refuse(unknown);
  const graph = submitted as ApiGraph;
  const all = Object.keys(graph).filter((id) => classes.get(graph[id]?.class_type ?? "")?.saves);
  if (all.length === 0) return refuse(problem("prompt_no_outputs", "Prompt has no outputs"));

  const check = new GraphCheck(graph, classes, hasFile);
  const node_errors: Validation["node_errors"] = {};
  const outputs = all.filter((output) => {
    if (check.isValid(output)) return true;
    for (const [id, errors] of check.invalid) {
      if (errors.length === 0) continue;
      node_errors[id] ??= { errors, dependent_outputs: [], class_type: graph[id]?.class_type ?? "" };
      node_errors[id].dependent_outputs.push(output);
    }
    return false;
  });
  if (outputs.length > 0) return { outputs, node_errors };
  const details = all.flatMap((id) => check.invalid.get(id) ?? []).map((own) => `${own.message}: ${own.details}`);
  const error = problem("prompt_outputs_failed_validation", "Prompt outputs failed validation", details.join("\n"));
  return { outputs, error, node_errors };
}
