import { isObject } from "../../record/json.ts";
import type { NodeClass } from "../client.ts";
import { type InputSlot, slotsOf } from "../inputs.ts";
import { listsFiles } from "../nodes/objections.ts";
import { type EditorNode, listSavedValues } from "./format.ts";

/** The types of input that the editor shows as a widget, each with its value where the class has no default. */
const BLANK_VALUES: Record<string, unknown> = {
  INT: 0,
  FLOAT: 0,
  BOOLEAN: false,
  STRING: "",
  COMBO: undefined,
  MARKDOWN: "",
  TEXTAREA: "",
  COLOR: "#000000",
  COLORS: [],
  BOUNDING_BOX: { x: 0, y: 0, width: 512, height: 512 },
  BOUNDING_BOXES: [],
  PAINTER: "",
  COMPOSITOR: {},
  CURVE: undefined,
  RANGE: undefined,
  VIDEO_EDIT: undefined,
};
/** What "control after generate", the widget under a seed, can hold. Early editors saved a boolean. */
const SEED_CONTROLS: unknown[] = ["fixed", "increment", "increment-wrap", "decrement", "randomize", true, false, null];

export interface Widgets {
  values: Map<string, unknown>;
  /** Why the values cannot be trusted. */
  fault?: string;
}

function getWidgetType({ type, options }: InputSlot): string {
  return String(options.widgetType ?? type);
}

export function isWidget(slot: InputSlot): boolean {
  return Object.hasOwn(BLANK_VALUES, getWidgetType(slot)) && !slot.options.forceInput && !slot.growsFrom;
}

/** What the editor puts in a new node, but never the first of a list of files, which changes with what is installed. */
export function findDefault(slot: InputSlot): unknown {
  return slot.options.default ?? (listsFiles(slot) ? undefined : slot.choices?.[0]);
}

function hasSeedControl({ name, type, options }: InputSlot): boolean {
  return Boolean(options.control_after_generate ?? (type === "INT" && /^(noise_)?seed$/.test(name)));
}

export function fitsWidget(slot: InputSlot, value: unknown): boolean {
  const type = getWidgetType(slot);
  if (type === "INT" || type === "FLOAT")
    return typeof value === "number" || (typeof value === "string" && /^-?[\d.]+$/.test(value));
  if (type === "BOOLEAN") return [true, false, 0, 1].includes(value as boolean);
  if (type === "STRING") return typeof value === "string";
  return type !== "COMBO" || typeof value === "string" || Boolean(slot.choices?.includes(value));
}

/** Gives each widget in turn the value that `take` has for it. A choice may bring more widgets, which come next. */
function fillWidgets(nodeClass: NodeClass, take: (slot: InputSlot) => unknown): Map<string, unknown> {
  const values = new Map<string, unknown>();
  const listWidgets = (): InputSlot[] => slotsOf(nodeClass, Object.fromEntries(values)).filter(isWidget);
  let widgets = listWidgets();
  for (let slot = widgets[0]; slot; slot = widgets.find(({ name }) => !values.has(name))) {
    values.set(slot.name, take(slot) ?? slot.options.default ?? slot.choices?.[0] ?? BLANK_VALUES[getWidgetType(slot)]);
    if (slot.choices) widgets = listWidgets();
  }
  return values;
}

/** Custom Combo's options are widgets that only the editor knows: the choice, its index, then each option. */
function readCustomCombo([choice = "", , ...saved]: unknown[]): Map<string, unknown> {
  const options = [...saved.filter(Boolean), ""];
  const named = options.map((option, index): [string, unknown] => [`option${index + 1}`, option]);
  return new Map([["choice", choice], ["index", options.indexOf(choice)], ...named]);
}

/** A node's values by the names of its inputs. The editor saves most as a list, in the order of the class's widgets. */
export function readWidgets(node: EditorNode, nodeClass: NodeClass): Widgets {
  const rest = [...listSavedValues(node)];
  if (node.type === "CustomCombo") return { values: readCustomCombo(rest) };
  if (node.type === "ImageCompare") return { values: new Map([["compare_view", ["", ""]]]) };
  const isCustom = nodeClass.python_module.startsWith("custom_nodes");
  // A pack's own code may add and move widgets, so there the names are the better guide.
  const named = isObject(node.widgets_values) ? node.widgets_values : isCustom && node.widgets_values_named;
  const values = fillWidgets(nodeClass, (slot) => {
    if (named) return Object.hasOwn(named, slot.name) ? named[slot.name] : undefined;
    const value = rest.shift();
    // Under a choice, the control has a filter too.
    if (hasSeedControl(slot) && SEED_CONTROLS.includes(rest[0])) rest.splice(0, slot.choices ? 2 : 1);
    // A bounding box is followed by the four numbers that edit it.
    if (slot.type === "BOUNDING_BOX") rest.splice(0, 4);
    return value;
  });

  const hasUpload = slotsOf(nodeClass).some(({ options }) => options.image_upload);
  const surplus = named
    ? Object.entries(node.widgets_values_named ?? {}).filter(([name]) => !values.has(name) && name !== "upload")
    : [...rest.slice(hasUpload ? 1 : 0).entries()];
  if (isCustom && surplus.some(([, value]) => value !== "" && !SEED_CONTROLS.includes(value)))
    return { values, fault: "has values that only its pack's code in the editor can read" };
  return { values };
}

/**
 * A prompt as the editor sends it: without comments, and with one of the options of each {a|b}. The editor draws that
 * at random, and this takes the first.
 */
export function resolveDynamicPrompt(prompt: string): { text: string; hasChoices: boolean } {
  // An unclosed comment is matched whole, and kept, so that many of them take no more time than one.
  const bare = prompt.replace(/\/\*[\s\S]*?(\*\/|$)|\/\/.*/g, (comment, end) => (end === "" ? comment : ""));
  let depth = 0;
  let skippedFrom = Infinity;
  let hasChoices = false;
  const text = bare.replace(/\\[\s\S]|[\s\S]/g, (token) => {
    if (token === "{") depth += 1;
    else if (depth > 0 && token === "|") {
      skippedFrom = Math.min(skippedFrom, depth);
      hasChoices = true;
    } else if (depth > 0 && token === "}") {
      if (skippedFrom === depth) skippedFrom = Infinity;
      depth -= 1;
    } else if (depth < skippedFrom) return token.replace(/^\\([{}|])/, "$1");
    return "";
  });
  return { text, hasChoices };
}
