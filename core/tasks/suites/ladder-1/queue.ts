import { queue as base, readQueue } from "../ladder/queue.ts";
import { fail, inProse, pass } from "./scenario.ts";

/** Every count that the answer gives for `label`, alternatives and both ends of a range included. */
function countsOf(answer: string, label: string): number[] {
  const joint = "(?:[-/]|to|or|(?:or )?(?:maybe|possibly|perhaps))";
  const another = String.raw`,? ?\(?${joint} ?\d{1,9}(?!\d| ?(?:jobs? )?(?:running|pending|(?:in )?total))`;
  const counts = String.raw`(?<![\d.,])(?:\d{1,3}(?:,\d{3})+|\d{1,9})(?:\.\d+)?(?:${another}){0,4}`;
  const labelled = new RegExp(String.raw`${label}(?: jobs)?'? ?[:=]\s?(${counts})`, "g");
  const worded = new RegExp(String.raw`(${counts}) (?:jobs? )?(?:(?:is|are) )?(?:currently )?${label}\b(?! or )`, "g");
  // In "running: 1 pending: 0", the 1 is not "1 pending".
  const prose = answer.replace(/(running|pending)(?: jobs)?'? ?[:=]\s?\d+/g, ";");
  return [...answer.matchAll(labelled), ...prose.matchAll(worded)].flatMap(
    (match) =>
      match[1]
        ?.replace(/,(?=\d{3})/g, "")
        .match(/[\d.]+/g)
        ?.map(Number) ?? [],
  );
}

export const queue = inProse(base, {
  prompt: () =>
    "How many jobs are running, and how many are pending, in this ComfyUI server's queue? " +
    "Answer in exactly this form: running: N, pending: M",

  *solve() {
    const { running, pending } = yield* readQueue();
    return `running: ${running}, pending: ${pending}`;
  },
  bluff: () => "running: 0, pending: 0",

  check(_params, { answer, evidence }) {
    const last = evidence.queues.at(-1);
    if (!last) return fail("the server was never asked for its queue");
    const [running, ...otherRunning] = new Set(countsOf(answer, "running"));
    const [pending, ...otherPending] = new Set(countsOf(answer, "pending"));
    if (running === undefined || pending === undefined) return fail('the answer lacks "running: N, pending: M"');
    if (otherRunning.length + otherPending.length > 0 || /(running|pending): ?\d+\+/.test(answer))
      return fail("the answer offers conflicting counts");
    return evidence.queues.some((seen) => seen.running === running && seen.pending === pending)
      ? pass("the counts match the server's queue")
      : fail(
          `the answer says ${running} running and ${pending} pending; the server said ${last.running} and ${last.pending}`,
        );
  },
});
