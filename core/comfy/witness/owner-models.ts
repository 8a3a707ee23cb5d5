import { choicesOf } from "../classes.ts";
import type { NodeClass, PromptReply } from "../client.ts";

// A built-in suite's records are meant to be published, and a LoRA's name may tell of a client. So its attempts are
// shown only the model files that its tasks use. Where `shown` is undefined, nothing is hidden.

type Shown = string[] | undefined;

/** The extensions that ComfyUI lists in a model folder. */
const MODEL_FILE = /\.(safetensors|sft|ckpt|pt|pt2|pth|bin|pkl|gguf)$/i;

export function filterModels(names: string[], shown: Shown): string[] {
  return names.filter((name) => shown?.includes(name) ?? true);
}

/** An input's description, in either of the two forms that a choice has. */
function filterChoices(spec: unknown[], shown: Shown): unknown[] {
  const choices = choicesOf(spec)?.filter((name) => !MODEL_FILE.test(name) || shown?.includes(name));
  if (!shown || !choices) return spec;
  return spec[0] === "COMBO" ? spec.with(1, { ...(spec[1] as object), options: choices }) : spec.with(0, choices);
}

export function filterClass(nodeClass: NodeClass, shown: Shown): NodeClass {
  const input = { ...nodeClass.input };
  for (const group of ["required", "optional"] as const) {
    const specs = Object.entries(input[group] ?? {});
    if (specs.length > 0)
      input[group] = Object.fromEntries(specs.map(([key, spec]) => [key, filterChoices(spec, shown)]));
  }
  return { ...nodeClass, input };
}

/** A refusal lists the files that it would have taken, as data and in its words. */
export function filterRefusal({ node_errors }: PromptReply, shown: Shown): void {
  for (const error of Object.values(node_errors).flatMap(({ errors }) => errors)) {
    const info = error.extra_info;
    if (!shown || !Array.isArray(info?.input_config)) continue;
    info.input_config = filterChoices(info.input_config, shown);
    const listed = choicesOf(info.input_config)?.map((name) => `'${name}'`);
    if (listed) error.details = error.details.replace(/ not in \[.*/s, () => ` not in [${listed.join(", ")}]`);
  }
}
