import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "./support/arena.ts";

const PAGES = [".", "docs"].flatMap((folder) =>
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

test.each(PAGES)("every link of %s to a file or a heading leads somewhere", (page) => {
  const path = join(ROOT, page);
  const links = [...proseOf(path).matchAll(/(?:\]\(|src(?:set)?=")([^\s)":]+)[)"]/g)].map(([, link]) => link);
  const isBroken = (link) => {
    const [file, anchor] = link.split("#");
    const target = file ? join(dirname(path), file) : path;
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  };
  expect(links.filter(isBroken)).toEqual([]);
});
