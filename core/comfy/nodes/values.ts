import { SWITCH } from "../../tasks/graph/graph.ts";
import { type Carried, each, type NodeInputs, type Rules, valued } from "./rule.ts";

const MAX_TEXT = 50_000;

function checkLength(node: NodeInputs, length: number): void {
  if (length > MAX_TEXT) node.refuse(`its text may have at most ${MAX_TEXT} characters.`);
}

function concatenate(node: NodeInputs): string {
  const text = node.text("string_a") + node.text("delimiter") + node.text("string_b");
  checkLength(node, text.length);
  return text;
}

function replace(node: NodeInputs): string {
  const [text, find, replacement] = [node.text("string"), node.text("find"), node.text("replace")];
  // Python finds the empty text at both ends too.
  const kept = find === "" ? ["", ...text, ""] : text.split(find);
  checkLength(node, text.length + (kept.length - 1) * (replacement.length - find.length));
  return kept.join(replacement);
}

function trim(node: NodeInputs): string {
  const [text, mode] = [node.text("string"), node.text("mode")];
  if (mode === "Left") return text.trimStart();
  return mode === "Right" ? text.trimEnd() : text.trim();
}

function convertCase(node: NodeInputs): string {
  const [text, mode] = [node.text("string"), node.text("mode")];
  if (mode === "UPPERCASE") return text.toUpperCase();
  if (mode === "lowercase") return text.toLowerCase();
  const firsts = mode === "Capitalize" ? /^./u : /(?<!\p{L})\p{L}/gu;
  return text.toLowerCase().replace(firsts, (letter) => letter.toUpperCase());
}

/** A choice starts with its ratio, as in "16:9 (Widescreen)". */
function resolution(node: NodeInputs): Carried[] {
  const ratio = node.text("aspect_ratio").split(/[: ]/, 2).map(Number);
  const [across = 1, down = 1] = ratio;
  const [unit, multiple] = [1024 * Math.sqrt(node.float("megapixels") / (across * down)), node.int("multiple")];
  return ratio.map((part) => ({ value: Math.round((part * unit) / multiple) * multiple }));
}

export const VALUE_RULES: Rules = {
  PrimitiveInt: valued((node) => node.signed("value")),
  PrimitiveFloat: valued((node) => node.value("value")),
  PrimitiveBoolean: valued((node) => node.flag("value")),
  ...each(
    ["PrimitiveString", "PrimitiveStringMultiline"],
    valued((node) => node.text("value")),
  ),
  ResolutionSelector: { makes: resolution },
  SeedNode: valued((node) => node.signed("seed")),
  StringConcatenate: valued(concatenate),
  StringReplace: valued(replace),
  StringTrim: valued(trim),
  StringSubstring: valued((node) => [...node.text("string")].slice(node.signed("start"), node.signed("end")).join("")),
  CaseConverter: valued(convertCase),
  // It runs only one of its inputs, so the estimate itself takes it in hand.
  [SWITCH]: {},
};
