import { existsSync, globSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "..");

const PAGES = [".", "docs", "submissions"].flatMap((folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name)),
);

const proseOf = (path) => readFileSync(path, "utf8").replace(/^ *```[\s\S]*?^ *```/gm, "");

/** As GitHub makes them. */
function anchorsOf(path) {
  const headings = [...proseOf(path).matchAll(/^#+ (.*)$/gm)].map(([, text]) => text);
  return headings.map((text) =>
    text
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

function isBroken(link, page) {
  const [file, anchor] = link.split("#");
  const target = file ? join(dirname(page), file) : page;
  return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
}

test.each(PAGES)("every link of %s to a file or a heading leads somewhere", (page) => {
  const path = join(ROOT, page);
  const links = [...proseOf(path).matchAll(/(?:\]\(|src(?:set)?=")([^\s)":]+)[)"]/g)].map(([, link]) => link);
  expect(links.filter((link) => isBroken(link, path))).toEqual([]);
});

test("every page and heading of the manual that the code names exists", () => {
  const sources = globSync(
    [
      "{action,bench,cli,core,examples,hub,scripts,viewer}/**/*.{ts,tsx,js,mjs,sh,yml}",
      ".github/**/*.{md,yml}",
      "*.{toml,yml}",
    ],
    { cwd: ROOT },
  ).filter((source) => !source.includes(".test."));
  // A path inside a URL is some other project's.
  const links = sources.flatMap(
    (source) => readFileSync(join(ROOT, source), "utf8").match(/(?<![\w/])docs\/[\w-]+\.md(?:#[\w-]+)?/g) ?? [],
  );
  expect(links).not.toEqual([]);
  expect(links.filter((link) => isBroken(link, join(ROOT, "README.md")))).toEqual([]);
});
