import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./arena.ts";

/** A folder that passes for an install of comfyui-mcp, and runs one of the stand-ins. */
export function fakeInstall(standIn) {
  const folder = scratch();
  const log = join(folder, "log");
  mkdirSync(join(folder, "dist"));
  writeFileSync(
    join(folder, "dist", "index.js"),
    `process.env.LOG = ${JSON.stringify(log)}; import(${JSON.stringify(new URL(standIn, import.meta.url))});`,
  );
  return { folder, logged: () => linesOf(log) };
}

export const linesOf = (log) =>
  readFileSync(log, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
