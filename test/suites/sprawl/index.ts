import { DEFAULT_SUITE, registerSuite } from "../../../core/tasks/suites/catalog.ts";
import { generate } from "../../../core/tasks/suites/ladder/generate.ts";
import { queue } from "../../../core/tasks/suites/ladder/queue.ts";

/** Ids that a tally's keys, a file system, an object, a list or a page could take for something else. */
export const ODD_IDS = [
  ...["total", "reach", "cost", "milestone", "a:b:PASS", "100%"],
  ...["con", "../up", "Case", "case", "head", "constructor", "toString"],
  ...["two words", "a,b", "a|b <i>*c*</i>", "風景", "x".repeat(64)],
];
const PLAIN_IDS = Array.from({ length: 60 - ODD_IDS.length }, (_, index) => `task-${index + 1}`);

registerSuite({
  ...DEFAULT_SUITE,
  name: "sprawl",
  version: 7,
  tools: "builtin",
  scenarios: [...ODD_IDS, ...PLAIN_IDS].map((id, index) => ({ ...(index % 20 === 19 ? generate : queue), id })),
});
