import type { Capability } from "../../scenarios/suite.ts";
import type { ToolText } from "../surface.ts";
import type { Listed } from "./listing.ts";
import { choicesIn, propertiesOf } from "./mismatches.ts";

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
const PATH_WORDS = /\b(paths?|dir|directory)\b/;

function wordsOf(name: string): string {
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
  const words = wordsOf(pattern);
  const sounds = (Object.keys(SOUNDS_LIKE) as Capability[]).filter((capability) => SOUNDS_LIKE[capability].test(words));
  // A tool's hint is for its worst action.
  const isDestructive = annotations.destructiveHint && !/:(list|status|get)$/.test(pattern);
  const isAllowed =
    !RISKY.test(words) &&
    !isDestructive &&
    (sounds.length > 0 || annotations.readOnlyHint === true || HARMLESS.test(words));
  return { pattern, isAllowed, capabilities: isAllowed ? sounds : [] };
}

export function draftCalls(listed: Listed[], { catalog, descriptions }: ToolText): DraftedCall[] {
  if (catalog !== null) return Object.keys(descriptions).map((name) => draftCall(name));
  return listed.flatMap(({ name, inputSchema, annotations }) => {
    const actions = choicesIn(propertiesOf(inputSchema).action);
    return (actions?.map((action) => `${name}:${action}`) ?? [name]).map((pattern) => draftCall(pattern, annotations));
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
    .flatMap(({ inputSchema }) => Object.keys(propertiesOf(inputSchema)));
  const pathArguments = [...new Set(taken.filter((name) => PATH_WORDS.test(wordsOf(name))))];
  const renders = [...(capabilities.render ?? []), ...(capabilities.graph ?? []), ...(capabilities.packs ?? [])];
  return {
    allow,
    capabilities,
    helpers: tools.filter((tool) => !renders.some((pattern) => pattern.split(":")[0] === tool)),
    ...(pathArguments.length > 0 && { workspace: { pathArguments } }),
  };
}
