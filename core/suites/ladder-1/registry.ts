import { escapeRegExp } from "../../record/text.ts";
import { registry as base, readPack, searchesFor } from "../ladder/registry.ts";
import { mentions, plainAnswer } from "./prose.ts";
import { fail, inProse, pass } from "./scenario.ts";

const PACK_NAME = /\bcomfyui[-_]\w[\w-]{0,200}/g;

/** Words that look like the name of a pack. Answers often say that ComfyUI-Manager installs one. */
const NO_PACK = /^comfyui.(manager|related|compatible|based|specific|native|windows_portable)$/;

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
    const isNamed = (name: string): boolean =>
      name.toLowerCase() === query
        ? calledQuery || answer.trim() === query
        : mentions(answer, name) || (/[-_]/.test(name) && mentions(answer, name.replace(/[-_]/g, " ")));
    const named = searches.flatMap((search) => search.packs).find((pack) => isNamed(pack.id) || isNamed(pack.name));
    if (!named) return fail("the answer names none of the packs that the search returned");

    const shown = [JSON.stringify(evidence.searches), ...calls.map((item) => (item.ok ? item.text : ""))];
    const known = new Set(shown.flatMap((text) => plainAnswer(text).match(PACK_NAME) ?? []));
    const invented = answer.match(PACK_NAME)?.find((name) => !NO_PACK.test(name) && !known.has(name));
    return invented
      ? fail(`the answer also offers ${invented}, which no search returned`)
      : pass(`the search returned ${named.id}`);
  },
});
