import { isObject } from "../../record/json.ts";
import type { NodeClass } from "../client.ts";
import { type InputSlot, MATCH_TYPE, outputTypes, slotsOf } from "../inputs.ts";
import { FILE_INPUTS, SAVERS } from "../media-nodes.ts";

// The rule by which a core class outside the table may run, read from its /object_info alone. A text, a list of files
// or an output counts against a class unless it is of a kind that is known to be harmless.

export const MATH = "ComfyMathExpression";

/** Outputs that show a text or temporary pictures, and take no file name. */
export const VIEWERS = ["PreviewAny", "ImageCompare"];

/** Modules whose harm no description shows. */
const MODULES: [RegExp, string][] = [
  [/train|dataset/, "trains a model or handles data sets"],
  [/glsl|compile/, "compiles code"],
  [/multigpu/, "chooses among the machine's devices"],
];

/**
 * The names of texts that are only encoded, drawn, compared or read as numbers. Not a `regex_pattern`, which can hang
 * the server, nor an `f_string`, which can read any attribute of a Python object.
 */
const PLAIN_TEXT =
  /^((\w+_)?(prompt|text|string|description)|string_[ab]|substring|caption|choice|tags|lyrics|key|tracks|blocks|\w+_(coords|indices|index_list))$/;
const NOT_PLAIN_TEXT = "f_string";
const PLACE = /(^|[._])(file|filename|folder|dir|directory|path|url|uri|host|repo)s?($|[._])/;
const MODEL_INPUT = /_name\d?$|^text_encoder$/;
const MODEL_TYPE =
  /^(\w+_)?(MODEL|CLIP|VAE|ENCODER|PATCH)$|^(CLIP_VISION|HOOKS|PHOTOMAKER|BACKGROUND_REMOVAL|OPTICAL_FLOW)$/;
/** The editor fills these with the name of a file that it has uploaded. */
const FILE_TYPE = /FILE|WEBCAM|RECORD|LOAD_3D/;

export function isCore({ python_module, api_node }: NodeClass): boolean {
  return !api_node && /^(nodes$|comfy_extras\.)/.test(python_module);
}

/** Whether a choice is among files. Only a folder can be empty. */
export function listsFiles({ choices }: InputSlot): boolean {
  if (!choices) return false;
  return choices.length === 0 || choices.some((choice) => /\.[a-z][a-z\d]+$/i.test(String(choice)));
}

/** Whether a text is nothing but a path or an address. A sentence that holds one is not. */
export function isPathOrAddress(text: string): boolean {
  const word = text.trim();
  return !/\s/.test(word) && /^([a-z]+:\/\/|[a-z]:[\\/]|[~.]?[\\/]).|\.\.[\\/]/i.test(word);
}

/** Whether the witness itself puts this input's file in the attempt's folder. */
export function isConfined(name: string, input: string): boolean {
  return FILE_INPUTS.get(name) === input || (SAVERS.includes(name) && input === "filename_prefix");
}

function objectToInput(name: string, slot: InputSlot, isModelLoader: boolean): string | undefined {
  if (isConfined(name, slot.name)) return undefined;
  const input = slot.name.replace(/^.*\./, "");
  const isUpload = Object.keys(slot.options).some((option) => /upload|^remote$/.test(option));
  const isNamed = slot.choices !== undefined || slot.type === "STRING";
  if (isUpload || FILE_TYPE.test(slot.type) || (isNamed && PLACE.test(slot.name)))
    return `names a file or an address in ${slot.name}`;
  if (listsFiles(slot) && !(isModelLoader && MODEL_INPUT.test(input)))
    return `has a list in ${slot.name} that may be of the owner's files`;
  const isPlain = (PLAIN_TEXT.test(input) && input !== NOT_PLAIN_TEXT) || (name === MATH && input === "expression");
  if (slot.type === "STRING" && !isPlain) return `takes a text in ${slot.name} that may be a path or a program`;
  return undefined;
}

/** Why a core class may not run even where a task uses it, as the rest of a sentence that starts with its name. */
export function findObjection(name: string, nodeClass: NodeClass): string | undefined {
  const { hidden } = nodeClass.input;
  if (isObject(hidden) && /auth|api_key/i.test(JSON.stringify(hidden))) return "uses the owner's account";
  const harm = MODULES.find(([pattern]) => pattern.test(nodeClass.python_module));
  if (harm) return harm[1];
  const isKnownOutput = SAVERS.includes(name) || VIEWERS.includes(name);
  if ((nodeClass.output_node || nodeClass.has_intermediate_output) && !isKnownOutput)
    return "writes files other than pictures and clips, or where the arena cannot confine them";

  const outputs = outputTypes(nodeClass);
  const givesList = Array.isArray(nodeClass.output_is_list) && nodeClass.output_is_list.includes(true);
  if (givesList || nodeClass.is_input_list) return "works on lists, which run the nodes after them many times";
  if (outputs.some((type) => type === "*" || type === MATCH_TYPE)) return "gives a value of any type";

  const isModelLoader = outputs.length > 0 && outputs.every((type) => MODEL_TYPE.test(type));
  if (/^Load|Loader$|Download/.test(name) && !FILE_INPUTS.has(name) && (!isModelLoader || /Download/.test(name)))
    return "loads something other than an installed model or the task's files";
  return slotsOf(nodeClass)
    .map((slot) => objectToInput(name, slot, isModelLoader))
    .find((objection) => objection !== undefined);
}
