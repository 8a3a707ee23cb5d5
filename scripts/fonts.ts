// Gathers the Worker's static assets: the fonts of the leaderboard's PNG, with their licences. Wrangler runs it.
import { cpSync, readFileSync, rmSync } from "node:fs";
import { FAMILIES, FONT_SCOPE, indexPath, subsetPath } from "../core/report/png/families.ts";

const target = new URL("../hub/dist/fonts/", import.meta.url);
const installed = (path: string): URL => new URL(import.meta.resolve(`${FONT_SCOPE}/${path}`));

rmSync(target, { recursive: true, force: true });
for (const family of FAMILIES) {
  const subsets = Object.keys(JSON.parse(readFileSync(installed(indexPath(family)), "utf8")));
  const paths = [`${family}/LICENSE`, indexPath(family), ...subsets.map((subset) => subsetPath(family, subset))];
  for (const path of paths) cpSync(installed(path), new URL(path, target));
}
