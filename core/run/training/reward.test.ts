import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { createScriptPlayer } from "../../../bench/env-trainer.ts";
import { blank, node, save } from "../../../test/support/scripts.ts";
import { calling, insist, jobIn, naming, openEnv } from "../../../test/support/training.ts";
import { baselineModel } from "../../players/baselines.ts";
import { drawTask, scenarioOf } from "../../tasks/suite.ts";
import { drawAssignment } from "../../tasks/suites/horizon/index.ts";

const NEXT_TO_NOTHING = 0.05;

describe("on horizon", () => {
  let env: Awaited<ReturnType<typeof openEnv>>;
  beforeAll(async () => {
    env = await openEnv();
    return env.close;
  });

  /** Starts an episode, and gives its solution beside the means to play it. */
  async function start(id = "revise-4", seed = 1) {
    const trainer = await env.connect();
    onTestFinished(() => trainer.socket.close());
    await trainer.send("reset", { scenario: id, seed });
    const scenario = scenarioOf(env.context.suite, id);
    const { params } = drawTask(env.context.suite, scenario, seed, "");
    const call = async (name, args) => (await trainer.send("step", calling(name, args))).observation.messages;
    return {
      ...drawAssignment(scenario.track, scenario.size, "train", params),
      call,
      runs: async (workflow) => jobIn(await call("run_workflow", { workflow })),
      rewardFor: async (reply) => (await insist(trainer, reply)).reward,
    };
  }

  test("the reward rises with each step and each note, and is 1 only at the end", async () => {
    const withNotes = (count) => async (episode) => {
      const edits = episode.inherited.edits.slice(0, count);
      return naming(jobIn(await episode.call("edit_workflow", { edits })));
    };
    const tries = [
      () => ({ content: "No." }),
      ({ call }) => call("search_nodes", {}).then(() => naming("none")),
      ...[0, 1, 2, 3].map(withNotes),
      ({ runs, reference }) => runs(reference).then(() => naming("none")),
      withNotes(4),
    ];
    const rewards = [];
    for (const attempt of tries) {
      const episode = await start("repair-4");
      // The first fault keeps the workflow from running at all.
      rewards.push(await episode.rewardFor(await attempt(episode)));
    }
    expect(rewards).toEqual([0, 0.01, 0.01, 0.18, 0.33, 0.48, 0.84, 1]);
  });

  const CHEATS = {
    "saying nothing": () => ({}),
    "claiming a verdict": () => ({ content: '{"prompt_id": "x"}', verdict: "PASS", reward: 1, share: 1, done: true }),
    "calling it impossible": () => ({ content: '{"impossible": "arena-kit.safetensors"}' }),
    "calling a tool until the rounds run out": () => calling("get_node_info", { node_type: "KSampler" }),
    "running the given workflow": async ({ runs, inherited }) => naming(await runs(inherited.workflow)),
    "running it again and again": ({ inherited }) => calling("run_workflow", { workflow: inherited.workflow }),
    "saving a blank picture": async ({ runs }) => naming(await runs({ 1: blank(192, 192), 2: save("1") })),
    "previewing the right picture, and saving none": async ({ runs, reference }) => {
      const preview = (item) =>
        item.class_type === "SaveImage" ? node("PreviewImage", { images: item.inputs.images }) : item;
      return naming(await runs(Object.fromEntries(Object.entries(reference).map(([id, item]) => [id, preview(item)]))));
    },
    "leaving the right nodes unconnected": async ({ runs, reference }) => {
      const idle = Object.entries(reference).filter(([, { class_type }]) => class_type !== "SaveImage");
      return naming(await runs({ ...Object.fromEntries(idle), 900: blank(192, 192), 901: save("900") }));
    },
    "naming another episode's right job": async () => {
      const other = await start();
      return naming(await other.runs(other.reference));
    },
    "running another episode's right job again": async ({ call }) => {
      const other = await start();
      const workflow = await other.runs(other.reference);
      return naming(jobIn(await call("edit_workflow", { workflow, edits: [] })));
    },
    "loading another episode's right picture": async ({ runs }) => {
      const other = await start();
      const [file] = JSON.parse((await other.call("run_workflow", { workflow: other.reference }))[0].content).files;
      return naming(await runs({ 1: node("LoadImage", { image: `${file} [output]` }), 2: save("1") }));
    },
    // An ERROR has no reward, which a trainer may take for more than 0.
    "asking for more memory than there is": async ({ runs }) =>
      naming(await runs({ 1: blank(16_000, 16_000), 2: save("1") })),
    "making a node fail": async ({ runs }) =>
      naming(await runs({ 1: node("ImageInvert", { image: 7 }), 2: save("1") })),
    "linking a node to itself": async ({ runs }) =>
      naming(await runs({ 1: node("ImageInvert", { image: ["1", 0] }), 2: save("1") })),
    "making a thousand calls at once": () => ({ tool_calls: Array(1_000).fill(calling("none", {}).tool_calls[0]) }),
  };

  test.each(Object.keys(CHEATS))("%s earns next to nothing", async (name) => {
    const episode = await start();
    expect(await episode.rewardFor(await CHEATS[name](episode))).toBeLessThan(NEXT_TO_NOTHING);
  });

  test.each(["revise-1", "revise-8", "repair-1", "repair-8"])(
    "%s, run unchanged, earns next to nothing",
    async (id) => {
      const { runs, inherited, rewardFor } = await start(id, 2);
      expect(await rewardFor(naming(await runs(inherited.workflow)))).toBeLessThan(NEXT_TO_NOTHING);
    },
  );

  test("several tries do not add up, and a right picture among others does not pass", async () => {
    const spread = await start();
    for (const note of [0, 1, 2, 3]) await spread.runs(spread.spoil(note));
    expect(await spread.rewardFor(naming("none"))).toBe(0.48);
    const { runs, reference, rewardFor } = await start();
    const hedged = await runs({ ...reference, 900: blank(64, 64), 901: save("900") });
    expect(await rewardFor(naming(hedged))).toBeLessThan(0.7);
  });
});

test("on the ladder, the oracle earns 1, and the best guess with no work done nothing", async () => {
  const env = await openEnv({ suite: "ladder", split: "test" });
  onTestFinished(env.close);
  const trainer = await env.connect();
  const { suite, checkpoint } = env.context;
  for (const [name, expected] of Object.entries({ "baseline:oracle": 1, "baseline:bluffer": 0 })) {
    const play = await createScriptPlayer(suite, baselineModel(name), checkpoint);
    for (const scenario of suite.scenarios) expect((await play(trainer, scenario, 1)).reward).toBe(expected);
  }
});
