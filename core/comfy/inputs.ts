import { z } from "zod";
import { isObject } from "../record/json.ts";
import { InputGroups, type NodeClass } from "./client.ts";

/** A type that is that of whatever feeds the node. */
export const MATCH_TYPE = "COMFY_MATCHTYPE_V3";
const DYNAMIC_COMBO = "COMFY_DYNAMICCOMBO_V3";
const AUTOGROW = "COMFY_AUTOGROW_V3";

/** One input of a class, under the name that a graph gives it. */
export interface InputSlot {
  name: string;
  /** "COMBO" for a choice; several types are joined by commas, and "*" is any. */
  type: string;
  required: boolean;
  choices?: unknown[];
  /** The server's `default`, `min`, `max`, `tooltip` and so on. */
  options: Record<string, unknown>;
  /** For a match-type input, the name that it shares with the output that takes its type. */
  template?: string;
  /** For one of an input's many slots, that input's name. */
  growsFrom?: string;
  /** For an input that only one choice of a dynamic combo has, the combo and that choice. */
  onlyWith?: { name: string; choice: string };
}

const Branches = z.array(z.object({ key: z.string(), inputs: InputGroups }));
const Growth = z.object({
  input: InputGroups,
  prefix: z.string().default(""),
  names: z.array(z.string()).optional(),
  min: z.number().default(0),
  max: z.number().max(1_000).default(0),
});
const Match = z.object({ template_id: z.string(), allowed_types: z.string() });

type Given = Record<string, unknown> | undefined;

function expandSpec(name: string, [type, extra]: unknown[], required: boolean, given: Given): InputSlot[] {
  const options = isObject(extra) ? extra : {};
  const slot: InputSlot = { name, type: String(type), required, options };
  if (Array.isArray(type)) return [{ ...slot, type: "COMBO", choices: type }];
  if (type === "COMBO" && Array.isArray(options.options)) return [{ ...slot, choices: options.options }];

  const match = type === MATCH_TYPE && Match.safeParse(options.template).data;
  if (match) return [{ ...slot, type: match.allowed_types, template: match.template_id }];

  const branches = type === DYNAMIC_COMBO && Branches.safeParse(options.options).data;
  if (branches) {
    const inner = branches
      .filter(({ key }) => !given || given[name] === key)
      .flatMap(({ key, inputs }) =>
        expandGroups(inputs, `${name}.`, given).map((child) => ({ onlyWith: { name, choice: key }, ...child })),
      );
    return [{ ...slot, type: "COMBO", choices: branches.map(({ key }) => key) }, ...inner];
  }

  const growth = type === AUTOGROW && Growth.safeParse(options.template).data;
  const [model] = growth ? expandGroups(growth.input, "", undefined) : [];
  if (!growth || !model) return [slot];
  const names = growth.names ?? Array.from({ length: growth.max }, (_, index) => `${growth.prefix}${index}`);
  return names.map((last, index) => ({
    ...model,
    name: `${name}.${last}`,
    required: model.required && index < growth.min,
    growsFrom: name,
  }));
}

function expandGroups({ required = {}, optional = {} }: NodeClass["input"], prefix: string, given: Given): InputSlot[] {
  const expand = (specs: Record<string, unknown[]>, isRequired: boolean): InputSlot[] =>
    Object.entries(specs).flatMap(([name, spec]) => expandSpec(prefix + name, spec, isRequired, given));
  return [...expand(required, true), ...expand(optional, false)];
}

/**
 * A class's inputs in the server's order, dynamic ones under their dotted names. With a node's `given` inputs, only
 * those that its choices call for; without, those of every choice.
 */
export function slotsOf(nodeClass: NodeClass, given?: Record<string, unknown>): InputSlot[] {
  return expandGroups(nodeClass.input, "", given);
}

export function outputTypes(nodeClass: NodeClass): string[] {
  return nodeClass.output.map((type) => (typeof type === "string" ? type : "COMBO"));
}

/** The inputs whose type a match-type output takes. */
export function matchedSlots(nodeClass: NodeClass, output: number, slots: InputSlot[]): InputSlot[] {
  const template = Array.isArray(nodeClass.output_matchtypes) ? nodeClass.output_matchtypes[output] : undefined;
  return slots.filter((slot) => slot.template !== undefined && slot.template === (template ?? slot.template));
}

/** Whether a link of one type may feed an input of another. */
export function typesFit(carried: string, wanted: string): boolean {
  const split = (types: string): string[] => types.split(",").map((type) => type.trim());
  const isAny = [...split(carried), ...split(wanted)].some((type) => type === "*" || type === MATCH_TYPE);
  return isAny || split(carried).some((type) => split(wanted).includes(type));
}
