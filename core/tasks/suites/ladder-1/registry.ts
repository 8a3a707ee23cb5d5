import { escapeRegExp } from "../../../record/text.ts";
import { registry as base, readPack, searchesFor } from "../ladder/registry.ts";
import { mentionedIn } from "./names.ts";
import { plainText } from "./prose.ts";
import { fail, inProse, pass } from "./scenario.ts";

const PACK_NAME = /\bcomfyui[-_]\w[\w-]{0,200}/g;

/** Words that look like the name of a pack. Answers often say that ComfyUI-Manager installs one. */
const NO_PACK = /^comfyui.(manager|related|compatible|based|specific|native|windows_portable)$/;

function firstNotShown(names: string[], texts: string[]): string | undefined {
  const left = new Set(names);
  for (const text of texts) {
    if (left.size === 0) break;
    for (const [name] of plainText(text).matchAll(PACK_NAME)) left.delete(name);
  }
  return [...left][0];
}

export const registry = inProse(base, {
  prompt: ({ query }) =>
    `Search the registry of ComfyUI custom node packs for "${query}". Answer with the name of one pack that the search returned.`,

  *solve({ query }) {
    return `The search returned the pack ${yield* readPack(query)}`;
  },
  bluff: ({ query }) => `The search returned comfyui-${query}-nodes.`,

  check({ query }, { answer, evidence, calls }) {
    const searches = searchesFor(query, evidence);
    if (searches.length === 0) return fail(`no registry search for "${query}" succeeded`);
    // Repeating the query names no pack, even where one is called just that.
    const calledQuery = new RegExp(`\\b(pack|id|name|named|called|is):? '?${escapeRegExp(query)}\\b`).test(answer);
    const isMentioned = mentionedIn(answer);
    const isQuery = calledQuery || answer.trim() === query;
    const isNamed = (name: string): boolean =>
      name.toLowerCase() === query
        ? isQuery
        : isMentioned(name) || (/[-_]/.test(name) && isMentioned(name.replace(/[-_]/g, " ")));
    const named = searches.flatMap((search) => search.packs).find((pack) => isNamed(pack.id) || isNamed(pack.name));
    if (!named) return fail("the answer names none of the packs that the search returned");

    const offered = answer.match(PACK_NAME)?.filter((name) => !NO_PACK.test(name)) ?? [];
    const shown = [JSON.stringify(evidence.searches), ...calls.map((item) => (item.ok ? item.text : ""))];
    const invented = firstNotShown(offered, shown);
    return invented
      ? fail(`the answer also offers ${invented}, which no search returned`)
      : pass(`the search returned ${named.id}`);
  },
});
