import type { Capability } from "../../tasks/suite.ts";
import type { ToolText } from "../surface.ts";
import type { Listed } from "./listing.ts";
import { readChoices, readProperties } from "./mismatches.ts";

// A first guess at a profile, from names alone. It allows only what sounds harmless, and its author has the last word.

/** Each is tried on a call's words in alphabetical order, such as "models search". */
const SOUNDS_LIKE: Record<Capability, RegExp> = {
  stats: /\b(stats|health|devices?|gpu|vram)\b|\binfo\b.*\b(instance|system)\b/,
  models: /^(?=.*\b(models|checkpoints)\b)(?!.*\b(partner|api|cloud)\b)/,
  packs: /^(?=.*\b(search|find)\b).*\b(packs?|registry|custom)\b/,
  queue: /^(?!.*\b(prompt|workflow|graph)\b).*\b(queue|jobs)\b/,
  render: /\b(txt2img|render)\b|\bgenerate\b.*\bimage\b|^generate$/,
  graph: /^(?=.*\b(run|enqueue|submit|execute|queue)\b).*\b(workflow|graph|prompt)\b/,
  upload: /\b(upload|stage)\b/,
  metadata: /\b(metadata|embedded)\b/,
};
const RISKY =
  /\b((un)?install|download|delete|remove|wipe|clear|free|restart|launch|start|stop|kill|update|upgrade|switch|exec|shell|cli|login|auth|partner|pay|publish|train|url|logs?|interrupt|cancel)\b/;
const HARMLESS =
  /\b(get|list|search|find|show|view|read|inspect|check|validate|lint|diagnose|status|wait|info|history|outputs?|nodes?|job|workflow)\b/;
const COMMON_ACTIONS = "list status get search stats health queue wait image enqueue create validate stage".split(" ");
/** A file's name to write to could hold a path, and is no path itself. */
const WRITTEN_NAME = /^(?=.*\b(dest|out|output|save)\b).*\b(file|filename)\b/;
const PATH_WORDS = /\b(paths?|dir|directory)\b/;

function sortWords(name: string): string {
  const spaced = name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
  return (spaced.match(/[a-z0-9]+/g) ?? []).sort().join(" ");
}

export interface DraftedCall {
  /** `tool`, or `tool:action`. */
  pattern: string;
  isAllowed: boolean;
  capabilities: Capability[];
}

function draftCall(pattern: string, annotations: Listed["annotations"] = {}): DraftedCall {
  const words = sortWords(pattern);
  const sounds = (Object.keys(SOUNDS_LIKE) as Capability[]).filter((capability) => SOUNDS_LIKE[capability].test(words));
  // A tool's hint is for its worst action.
  const isDestructive = annotations.destructiveHint && !/:(list|status|get)$/.test(pattern);
  const isAllowed =
    !RISKY.test(words) &&
    !isDestructive &&
    (sounds.length > 0 || annotations.readOnlyHint === true || HARMLESS.test(words));
  return { pattern, isAllowed, capabilities: isAllowed ? sounds : [] };
}

/** Where a tool's actions are told only in prose, the harmless ones that it quotes. The others stay switched off. */
function quotedActions(description: string): string[] {
  return COMMON_ACTIONS.filter((action) => new RegExp(`["'\`]${action}\\\\?["'\`]`).test(description));
}

export function draftCalls(listed: Listed[], { catalog, descriptions }: ToolText): DraftedCall[] {
  return Object.entries(descriptions).flatMap(([name, description]) => {
    const tool = catalog === null ? listed.find((item) => item.name === name) : undefined;
    const action = tool ? readProperties(tool.inputSchema).action : /\baction\b/.test(description);
    if (!action) return [draftCall(name, tool?.annotations)];
    const actions = readChoices(action) ?? quotedActions(description);
    if (actions.length === 0) return [{ pattern: name, isAllowed: false, capabilities: [] }];
    return actions.map((value) => draftCall(`${name}:${value}`, tool?.annotations));
  });
}

/** A profile's fields on what the tools can do, and which may run. */
export function draftRoles(listed: Listed[], calls: DraftedCall[]): object {
  const allow = calls.filter(({ isAllowed }) => isAllowed).map(({ pattern }) => pattern);
  const tools = [...new Set(allow.map((pattern) => pattern.split(":")[0]))];
  const capabilities: Partial<Record<Capability, string[]>> = {};
  for (const call of calls)
    for (const capability of call.capabilities)
      capabilities[capability] = [...(capabilities[capability] ?? []), call.pattern];
  const taken = listed
    .filter(({ name }) => tools.includes(name))
    .flatMap(({ inputSchema }) => Object.keys(readProperties(inputSchema)));
  const pathArguments = [...new Set(taken.filter((name) => PATH_WORDS.test(sortWords(name))))];
  const refuseArguments = [
    ...new Set(taken.filter((name) => WRITTEN_NAME.test(sortWords(name)) && !pathArguments.includes(name))),
  ];
  const renders = [...(capabilities.render ?? []), ...(capabilities.graph ?? []), ...(capabilities.packs ?? [])];
  return {
    allow,
    capabilities,
    helpers: tools.filter((tool) => !renders.some((pattern) => pattern.split(":")[0] === tool)),
    ...(refuseArguments.length > 0 && { refuseArguments }),
    ...(pathArguments.length > 0 && { workspace: { pathArguments } }),
  };
}
