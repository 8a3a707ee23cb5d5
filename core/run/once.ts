import type { Warn } from "../store/results/files.ts";

/** Passes each line on the first time that it is said. */
export function once(warn: Warn): Warn {
  const said = new Set<string>();
  return (line) => {
    if (!said.has(line)) warn(line);
    said.add(line);
  };
}
