import { expect, test } from "vitest";
import { oracleRecords, vary } from "../../bench/synthetic.ts";
import { renderReport } from "../report/report.ts";
import { localBoards } from "./board.ts";
import { stopOf } from "./failures.ts";
import { trialOf } from "./trial.ts";

const milestones = [
  { name: "called a tool", met: true },
  { name: "submitted a job", met: false },
  { name: "the job finished", met: false },
];

test.each([
  [{ score: 2, cause: "agent_failed" }, undefined],
  [{ score: null, cause: "outage" }, undefined],
  [{ score: 1, cause: "answered", milestones }, "got no job accepted"],
  [{ score: 1, cause: "time_limit", reason: "the model ran out of time (360 s)", milestones }, "ran out of time"],
  [
    { score: 1, cause: "time_limit", reason: "1 of 2 turns right; turn 2: the agent ran out of time (9 s)" },
    "ran out of time",
  ],
  [
    { score: 1, cause: "time_limit", reason: "0 of 2 turns right; turn 1: no such job", milestones },
    "got no job accepted",
  ],
  [
    { score: 1, cause: "time_limit", reason: "no such job; also, the agent ran out of time (9 s)", milestones },
    "got no job accepted",
  ],
  [{ score: 1, cause: "answered" }, "used the right tool, but failed the check"],
  [{ score: 0, cause: null }, "no cause was recorded"],
])("an attempt with %j stopped at: %s", (result, stop) => {
  expect(stopOf({ reason: "", ...result })).toBe(stop);
});

test("the report tells of the failures in every trial, and links to the newest", async () => {
  const fails = [{ queue: null, health: null }, {}, { queue: null }];
  const records = (await oracleRecords(3)).map((record, index) => vary(record, { fails: fails[index] }));
  const trials = await Promise.all(
    records.map(async (record) => ({ ...(await trialOf(record)), file: `s${record.seed}` })),
  );
  const report = renderReport(localBoards(trials), { smoke: [] });
  expect(report).toContain("[health](transcripts/s1/health.json), in 1 of 3 trials: called no tool.");
  expect(report).toContain("[queue](transcripts/s3/queue.json), in 2 of 3 trials: called no tool.");
});

test("the name of a record's file stays inside the report's link", async () => {
  const [oracle] = await oracleRecords(1);
  const trial = { ...(await trialOf(vary(oracle, { fails: { queue: null } }))), file: "a) <img src=x>" };
  const report = renderReport(localBoards([trial]), { smoke: [] });
  expect(report).toContain("[queue](transcripts/a%29%20%3Cimg%20src%3Dx%3E/queue.json), in 1 of 1 trial");
});
