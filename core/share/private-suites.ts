import { win32 } from "node:path";
import { plural } from "../record/text.ts";
import { unquote } from "../run/typed.ts";
import type { Signing } from "../store/results/signing.ts";

// A suite folder is private until its owner shares it by name. Its records hold its messages, texts and graphs.

/** Whether the suite folder of this name may leave the machine. */
export type IsShared = (name: string) => boolean;

/** Reads lists of names, which may have spaces. A folder's path, as `--suite` takes it, stands for its name. */
export function parseSharedSuites(lists: string[]): IsShared {
  const items = lists.flatMap((list) => [list, ...list.split(/[,\n]/)]);
  // This `basename` takes both kinds of slash.
  const names = items.map((item) => win32.basename(unquote(item)).normalize());
  return (name) => names.includes(name.normalize());
}

/** A folder's envelopes less the private ones, and a line for each suite that is left out. `setting` would share it. */
export function withholdPrivate(
  { signed, unsigned }: Signing,
  isShared: IsShared,
  setting: string,
): Signing & { withheld: string[] } {
  const names = signed.flatMap(({ suiteFolder }) => suiteFolder ?? []).filter((name) => !isShared(name));
  const explain = (name: string): string =>
    `Left out: ${plural(names.filter((item) => item === name).length, "record")} of the suite folder ${name}. ` +
    `To let anybody read its messages, attached texts and graphs, name it in ${setting}.`;
  return {
    signed: signed.filter(({ suiteFolder }) => suiteFolder === undefined || isShared(suiteFolder)),
    unsigned,
    withheld: [...new Set(names)].map(explain),
  };
}
