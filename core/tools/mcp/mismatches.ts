import { isObject } from "../../record/json.ts";
import { escapeRegExp } from "../../record/text.ts";
import { mendSchema } from "../mend-schema.ts";
import type { ServerProfile } from "../profile.ts";
import type { ToolText } from "../surface.ts";

/** Where a profile and its server disagree. */
interface Mismatch {
  text: string;
  /** No attempt could be judged fairly, so no run starts. */
  isFatal: boolean;
}

export function readProperties(parameters: Record<string, unknown>): Record<string, unknown> {
  return mendSchema(parameters).properties as Record<string, unknown>;
}

/** The values that a schema allows, if it lists them. */
export function readChoices(schema: unknown): string[] | undefined {
  if (!isObject(schema)) return undefined;
  const branches = [schema.anyOf, schema.oneOf].flat().flatMap((branch) => readChoices(branch) ?? []);
  const choices = [schema.enum, schema.const, branches].flat().filter((choice) => typeof choice === "string");
  return choices.length > 0 ? choices : undefined;
}

function lackOfAction({ tools, catalog, descriptions }: ToolText, tool: string, action: string): string | undefined {
  const spec = catalog === null ? tools.find(({ name }) => name === tool) : undefined;
  const schema = spec && readProperties(spec.parameters).action;
  if (spec && !schema) return `${tool} takes no "action" argument`;
  const choices = readChoices(schema);
  if (choices) return choices.includes(action) ? undefined : `${tool} has only ${choices.join(", ")}`;
  const isMentioned = new RegExp(`(?<!\\w)${escapeRegExp(action)}(?!\\w)`).test(descriptions[tool] ?? "");
  return isMentioned ? undefined : `${tool}'s description never mentions it`;
}

function strayArguments({ refuseArguments, workspace }: ServerProfile, { tools, catalog }: ToolText): string[] {
  // Behind a router, the arguments are in prose.
  if (catalog !== null) return [];
  const taken = new Set(tools.flatMap(({ parameters }) => Object.keys(readProperties(parameters))));
  const fields = { refuseArguments, "workspace.pathArguments": workspace?.pathArguments ?? [] };
  return Object.entries(fields).flatMap(([field, names]) =>
    names
      .filter((name) => !taken.has(name.split(".")[0] ?? ""))
      .map((name) => `The profile's ${field} names the argument "${name}", which no tool takes.`),
  );
}

/** `text` has the workspace's functions, and `profile` allows them. */
export function findMismatches(profile: ServerProfile, text: ToolText): Mismatch[] {
  const { allow, helpers, moves, ladderFamilies, capabilities } = profile;
  const inFields = (group: string, lists: Record<string, string | string[] | undefined>) =>
    Object.entries(lists).map(([key, patterns = []]) => ({ field: `${group}${key}`, patterns: [patterns].flat() }));
  const serving = [
    ...(ladderFamilies ? inFields("families.", ladderFamilies) : inFields("capabilities.", capabilities)),
    ...inFields("moves.", moves),
  ];

  const problemWith = (pattern: string, isServing: boolean): Mismatch | undefined => {
    const [tool = "", action] = Object.hasOwn(text.descriptions, pattern) ? [pattern] : pattern.split(/:(.*)/s);
    if (!Object.hasOwn(text.descriptions, tool))
      return { text: `names the tool "${tool}", which the server lacks.`, isFatal: isServing };
    const lack = action === undefined ? undefined : lackOfAction(text, tool, action);
    if (lack) return { text: `names the action "${pattern}", but ${lack}.`, isFatal: false };
    const isAllowed = allow.some((item) => item === tool || item === pattern || item.startsWith(`${pattern}:`));
    if (isAllowed || !isServing) return undefined;
    return { text: `names "${pattern}", which allow does not list, so every call to it is refused.`, isFatal: false };
  };
  const inPatterns = [...serving, ...inFields("", { allow, helpers })].flatMap((named) =>
    named.patterns
      .flatMap((pattern) => problemWith(pattern, serving.includes(named)) ?? [])
      .map((problem) => ({ ...problem, text: `The profile's ${named.field} ${problem.text}` })),
  );
  const strayTrials = Object.keys(profile.tryWith ?? {})
    .filter((pattern) => !Object.values(capabilities).flat().includes(pattern))
    .map((pattern) => `The profile's tryWith names "${pattern}", which its capabilities do not.`);
  const strays = [...strayArguments(profile, text), ...strayTrials];
  return [...inPatterns, ...strays.map((text) => ({ text, isFatal: false }))];
}
