import { isObject } from "../../record/json.ts";
import { choicesOf } from "../classes.ts";
import type { ApiGraph } from "../client.ts";
import type { SandboxNode } from "./nodes.ts";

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

function problem(type: string, message: string, details = "", extra_info: Problem["extra_info"] = {}): Problem {
  return { type, message, details, extra_info };
}

/** Checks a plain value, and stores it converted, as the server does. */
function checkValue(inputs: Record<string, unknown>, name: string, spec: unknown[]): Problem | undefined {
  const [type, options] = spec;
  const given = inputs[name];
  const info = { input_name: name, input_config: spec, received_value: given };
  const choices = choicesOf(spec);
  if (choices && !choices.includes(given as string)) {
    const list = choices.map((choice) => `'${choice}'`).join(", ");
    return problem("value_not_in_list", "Value not in list", `${name}: '${given}' not in [${list}]`, info);
  }
  if (type === "STRING") inputs[name] = String(given);
  if (type !== "INT" && type !== "FLOAT") return undefined;
  const value = type === "INT" ? Math.trunc(Number(given)) : Number(given);
  if (given === null || given === "" || Number.isNaN(value)) {
    return problem("invalid_input_type", `Not a valid ${type}`, `${name}, ${given}`, info);
  }
  inputs[name] = value;
  const { min, max } = options as { min: number; max: number };
  if (value < min) return problem("value_smaller_than_min", `${value} is under the minimum, ${min}`, name, info);
  if (value > max) return problem("value_bigger_than_max", `${value} is over the maximum, ${max}`, name, info);
  return undefined;
}

export function validate(
  submitted: unknown,
  classes: Map<string, SandboxNode>,
  hasFile: (name: string) => boolean,
): Validation {
  const refuse = (error: Problem): Validation => ({ outputs: [], error, node_errors: {} });
  if (!isObject(submitted)) return refuse(problem("no_prompt", "The request holds no prompt"));
  for (const [id, node] of Object.entries(submitted)) {
    if (!isObject(node) || !isObject(node.inputs) || !classes.has(String(node.class_type))) {
      const what =
        isObject(node) && node.class_type ? `node class ${node.class_type} does not exist` : "a node lacks class_type";
      return refuse(problem("invalid_prompt", `The graph cannot run: ${what}.`, `Node ID '#${id}'`));
    }
  }
  const graph = new Map(Object.entries(submitted as ApiGraph));
  const classAt = (id: unknown): SandboxNode | undefined => classes.get(graph.get(id as string)?.class_type ?? "");
  const node_errors: Validation["node_errors"] = {};
  const verdicts = new Map<string, boolean>();

  const isValid = (id: string, output: string): boolean => {
    const node = graph.get(id);
    if (!node || verdicts.has(id)) return verdicts.get(id) ?? false;
    verdicts.set(id, false);
    let sourcesValid = true;
    const errors = Object.entries(classAt(id)?.inputs ?? {}).flatMap(([name, spec]) => {
      const given = node.inputs[name];
      const info = { input_name: name };
      if (given === undefined) return problem("required_input_missing", "A required input is missing", name, info);
      if (Array.isArray(given)) {
        const type = classAt(given[0])?.outputs[given[1]];
        if (!type)
          return problem("exception_during_inner_validation", "The link leads nowhere", `${name}, ${given}`, info);
        if (type !== spec[0])
          return problem("return_type_mismatch", "Linked types differ", `${name}, ${type} is not ${spec[0]}`, info);
        sourcesValid = isValid(given[0], output) && sourcesValid;
        return [];
      }
      if (node.class_type !== "LoadImage") return checkValue(node.inputs, name, spec) ?? [];
      return hasFile(String(given))
        ? []
        : problem("custom_validation_failed", "No such image", `image - Invalid image file: ${given}`, info);
    });
    if (errors.length > 0) node_errors[id] = { errors, dependent_outputs: [output], class_type: node.class_type };
    verdicts.set(id, sourcesValid && errors.length === 0);
    return sourcesValid && errors.length === 0;
  };

  const all = [...graph.keys()].filter((id) => classAt(id)?.saves);
  if (all.length === 0) return refuse(problem("prompt_no_outputs", "The graph has no output node"));
  const outputs = all.filter((id) => isValid(id, id));
  const error =
    outputs.length > 0 ? undefined : problem("prompt_outputs_failed_validation", "No output of the graph is valid");
  return { outputs, error, node_errors };
}
