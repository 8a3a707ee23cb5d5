import { squash } from "../../../record/text.ts";
import { findingOf, unless } from "../../finding.ts";
import { call, extract } from "../../moves.ts";
import { pick } from "../../random.ts";
import type { Scenario } from "../../suite.ts";
import { QUERIES } from "./draw.ts";

/** By its id, its name or both, whatever their case and punctuation. `said` is squashed. */
function namesPack(said: string, { id, name }: { id: string; name: string }): boolean {
  return said !== "" && [id, name, id + name, name + id].map(squash).includes(said);
}

export const registry: Scenario<{ query: string }> = {
  id: "registry",
  band: "basics",
  title: "Search the node registry",
  passes:
    "The model searches the node registry for the given words, and its answer names a pack that the search found.",
  needs: ["packs"],
  answer: { pack: "its id or its name" },
  draw: (random) => ({ query: pick(random, QUERIES) }),
  prompt: ({ query }) =>
    `Search the registry of ComfyUI custom node packs for "${query}", and name one pack that the search returned.`,

  *solve({ query }) {
    const found = yield* call("search_custom_nodes", "search", { query });
    return { pack: extract(found, /(?:"name":\s*"|1\. \*\*)([^"*]+)/) };
  },
  bluff: ({ query }) => ({ pack: `comfyui-${query}-nodes` }),

  check({ query }, { answer: { pack = "" }, evidence }) {
    const searches = evidence.searches.filter((search) =>
      search.query.toLowerCase().replace(/\s/g, "").includes(query),
    );
    const said = squash(pack);
    const named = searches.flatMap(({ packs }) => packs).find((returned) => namesPack(said, returned));
    return findingOf(`the search returned ${named?.id}`, {
      read: unless(searches.length > 0, `no registry search for "${query}" succeeded`),
      answered: unless(named !== undefined, `the answer names ${pack}, which the search did not return`),
    });
  },
};
