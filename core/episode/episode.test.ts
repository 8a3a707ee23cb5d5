import { expect, onTestFinished, test } from "vitest";
import { openArena } from "../../test/support/arena.ts";
import { BOAT, boat, suiteFolder } from "../../test/support/folders.ts";
import { NO_USAGE } from "../models/model.ts";
import { createRedactor } from "../record/redact.ts";
import { drawTask } from "../tasks/suite.ts";
import { Chat } from "./chat.ts";
import { Episode } from "./episode.ts";

const says = (text) => ({ text, calls: [], usage: NO_USAGE });
const calls = (name, args) => ({
  ...says(""),
  calls: [{ id: "c", name, args, raw: JSON.stringify(args), repairs: [] }],
});

async function start(changes = {}) {
  const { context, close } = await openArena({ suite: suiteFolder(BOAT), tools: "direct" });
  onTestFinished(close);
  return Episode.start({ ...context, ...changes }, drawTask(context.suite, context.suite.scenarios[0], 1, ""), "trial");
}

test("a caller with its own loop drives an episode to a verdict, one reply at a time", async () => {
  const episode = await start();
  const chat = new Chat(episode);
  expect(chat.opening).toEqual([{ role: "user", text: episode.task.prompt }]);
  expect(await chat.step(says("Done."))).toEqual([{ role: "user", text: episode.context.suite.reminders.work }]);

  const [result] = await chat.step(calls("run_workflow", { workflow: boat() }));
  expect([result.role, chat.isOver]).toEqual(["tool", false]);
  expect(await chat.step(says(JSON.stringify({ prompt_id: JSON.parse(result.text).prompt_id })))).toEqual([]);
  expect(chat.isOver).toBe(true);
  expect(await episode.finish()).toMatchObject({ rounds: 3, nudges: 1, result: { verdict: "PASS" } });
});

test("an abandoned episode leaves no witness listening", async () => {
  const episode = await start();
  await episode.abandon();
  await expect(fetch(`${episode.witness.url}/queue`)).rejects.toThrow();
});

test("a secret that a player takes for a node's id is not stored, and the verdict stands", async () => {
  const episode = await start({ redact: createRedactor({ secrets: ["planted-key"] }) });
  const chat = new Chat(episode);
  const workflow = JSON.stringify(boat()).replaceAll('"6"', '"planted-key"');
  const [result] = await chat.step(calls("run_workflow", { workflow: JSON.parse(workflow) }));
  await chat.step(says(JSON.stringify({ prompt_id: JSON.parse(result.text).prompt_id })));
  const attempt = await episode.finish();
  expect(attempt.result.verdict).toBe("PASS");
  expect(attempt.evidence.jobs[0].graph).toHaveProperty(["[redacted]"]);
  expect(JSON.stringify(attempt)).not.toContain("planted-key");
});
