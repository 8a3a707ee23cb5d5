import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** The path of a file that ships with the package, from source or from a build. */
export function packageFile(path: string): string {
  return fileURLToPath(new URL(path, import.meta.resolve("#package")));
}

export function arenaVersion(): string {
  return JSON.parse(readFileSync(packageFile("package.json"), "utf8")).version;
}
