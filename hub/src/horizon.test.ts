import { expect, test } from "vitest";
import { envelopeOf } from "../../bench/synthetic.ts";
import { localBoards } from "../../core/ranking/board.ts";
import { cli, recordsIn, run } from "../../test/support/arena.ts";
import { openHub, openStore, TOKEN } from "../../test/support/hub.ts";
import { textOf } from "../../test/support/pages.ts";
import { trackField } from "../../test/support/tracks.ts";

const IDLE = { suite: "horizon", models: "baseline:idle" };

test("a hub's sums give the horizons and cells that a folder does, and its pages show them", async () => {
  const hub = await openStore();
  for (const trial of trackField()) await hub.put(trial, 1);
  const figuresOf = ({ rows }) => rows.map(({ horizon, cells, tokens }) => ({ horizon, cells, tokens }));
  expect(figuresOf(await hub.json("/v1/leaderboard"))).toEqual(figuresOf(localBoards(trackField())[0]));

  const board = await hub.text("/");
  expect(textOf(board)).toMatch(/slate:8b.*3\.2 ?95%: 1\.8 to 5\.6.*290,000/);
  expect(board).toContain("build-16: passed 0 of 2, share 50%, not reached in 1");
  const model = textOf(await hub.text("/model?model=slate:8b"));
  expect(model).toContain("Its context window ended revise in 2 of 3 trials");
  expect(model).toContain("19 of its 43 attempts lost points");
});

test("a hub ranks a trial that stopped by the rule, and no other", async () => {
  const hub = await openHub();
  const [stopped] = recordsIn((await run({ ...IDLE, seed: "1" })).out);
  const [chosen] = recordsIn((await run({ ...IDLE, seed: "1", scenarios: "build-4" })).out);
  const withAttempts = (attempts) => hub.upload({ ...stopped, attempts });

  expect(await withAttempts([...stopped.attempts, ...chosen.attempts])).toMatchObject({
    status: 422,
    detail: expect.stringContaining("build-4 was played out of turn"),
  });
  expect(await withAttempts(stopped.attempts.slice(1))).toMatchObject({ status: 422 });
  expect(await withAttempts(stopped.attempts.slice(0, -1))).toMatchObject({ status: 201, counted: false });
  expect(await hub.upload({ ...stopped, earlyStop: undefined })).toMatchObject({ status: 201, counted: false });
  expect(await hub.upload(stopped)).toMatchObject({ status: 201, counted: true, total: 0, max: 48 });
});

test("a training trial ranks apart, is not sent, and would be refused", async () => {
  const hub = await openHub();
  const typed = { ...IDLE, scenarios: "build-1" };
  const { out } = await run({ ...typed, split: "train" });
  const [training] = recordsIn(out);
  expect((await run({ ...typed, out })).boards).toHaveLength(2);

  const sent = await cli(["submit", "--hub", hub.url, "--out", out], { env: { ARENA_HUB_TOKEN: TOKEN } });
  expect(sent).toMatchObject({ code: 0, output: expect.stringContaining("training split is never uploaded") });
  expect(sent.output.match(/\/submissions\//g)).toHaveLength(1);
  expect((await hub.post(await envelopeOf(training), TOKEN)).status).toBe(422);
});
