// `cli` builds dist/, because Node runs no TypeScript from inside node_modules. `action [FOLDER]` builds the Action's bundle.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const [target, folder] = process.argv.slice(2);
/** @type {import("esbuild").BuildOptions} */
const common = { bundle: true, platform: "node", format: "esm", target: "node20", logLevel: "warning" };

if (target === "cli") {
  rmSync("dist", { recursive: true, force: true });
  await build({
    ...common,
    entryPoints: { cli: "cli/main.ts" },
    outdir: "dist",
    splitting: true,
    packages: "external",
  });
} else if (target === "action") {
  const outdir = folder ?? join("action", "dist");
  // Some dependencies are CommonJS, and expect these.
  const js =
    'import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url),__filename=import.meta.filename;';
  await build({
    ...common,
    entryPoints: ["action/main.ts"],
    outdir,
    // Its `main` is a UMD file, whose requires esbuild cannot follow.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    banner: { js },
    minify: true,
    keepNames: true,
    legalComments: "external",
  });
  const { version, type, imports } = JSON.parse(readFileSync("package.json", "utf8"));
  writeFileSync(join(outdir, "package.json"), JSON.stringify({ version, type, imports }));
} else {
  throw new Error("Usage: node scripts/build.js cli|action");
}
