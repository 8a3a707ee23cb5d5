import { numberIn } from "../../answer.ts";
import { findingOf, unless } from "../../finding.ts";
import { call, field } from "../../moves.ts";
import { pick } from "../../random.ts";
import type { Scenario } from "../../suite.ts";

const WAITING_JOBS = [2, 3, 4, 5, 6, 7, 8, 9];

export const queue: Scenario<Record<string, never>> = {
  id: "queue",
  band: "basics",
  title: "Count the jobs in the queue",
  passes: "The answer gives the numbers of running and pending jobs that the server showed during the attempt.",
  needs: ["queue"],
  answer: { running: "a number", pending: "a number" },
  draw: () => ({}),
  // On an idle server, 0 and 0 would be a safe guess.
  stage: (random) => ({ waitingJobs: pick(random, WAITING_JOBS) }),
  prompt: () => "How many jobs are running, and how many are pending, in this ComfyUI server's queue?",

  *solve() {
    const listed = yield* call("queue", "list");
    return { running: Number(field(listed, "running")), pending: Number(field(listed, "pending")) };
  },
  bluff: () => ({ running: 0, pending: 0 }),

  check(_params, { answer: { running = "", pending = "" }, evidence: { queues } }) {
    const last = queues.at(-1);
    const said = { running: numberIn(running), pending: numberIn(pending) };
    const wasServed = queues.some((seen) => seen.running === said.running && seen.pending === said.pending);
    return findingOf("the counts match the server's queue", {
      read: unless(last !== undefined, "the server was never asked for its queue"),
      answered: unless(
        wasServed,
        `the answer says ${running} running and ${pending} pending; the server said ${last?.running} and ${last?.pending}`,
      ),
    });
  },
};
