import { describe, expect, test, vi } from "vitest";
import { NEVER, openArena, quiet, recordsIn, run } from "../../../../test/support/arena.ts";
import { toolboxOf } from "../../../models/toolbox.ts";
import { jsonBytes } from "../../../record/fit.ts";
import { keyOf } from "../../../record/json.ts";
import { callsOf } from "../../../record/profile.ts";
import { MAX_PICTURE_GRAPH_NODES } from "../../../record/schema.ts";
import { checkSuite } from "../../../run/check-suite.ts";
import { parseSettings } from "../../../run/settings.ts";
import { applyEdits } from "../../changes/edits.ts";
import { enqueue } from "../../moves.ts";
import { drawTask, scaleLimits, scenarioOf } from "../../suite.ts";
import { verifyScores } from "../rescore.ts";
import { drawAssignment, horizon, horizonTraining } from "./index.ts";
import { readTraits } from "./layout.ts";
import { countRight, listThings, readSavedTraits } from "./share.ts";
import { rewire } from "./workflows.ts";

/** For a long run: HORIZON_SEEDS=1000 npx vitest run --project default --testTimeout 0 core/tasks/suites/horizon */
const SEEDS = Array.from({ length: Number(process.env.HORIZON_SEEDS ?? 2) }, (_, seed) => seed);
const draw = (id, seed, suite = horizon) => drawTask(suite, scenarioOf(suite, id), seed, "");
const assignmentOf = (id, params, split = "test") => {
  const { track, size } = scenarioOf(horizon, id);
  return drawAssignment(track, size, split, params);
};

test("its messages and references are those of version 1", async () => {
  const tasks = [horizon, horizonTraining].flatMap((suite) => suite.scenarios.map(({ id }) => draw(id, 1, suite)));
  expect(await keyOf(tasks.map(({ prompt, spec }) => [prompt, spec.turns[0].reference]))).toBe("c929c9ceba64c4d4");
});

test.each(horizon.scenarios)("$id can be solved, and each of its things changes the result", ({ id, track, size }) => {
  for (const seed of SEEDS) {
    // The splits differ in their words alone, so they take turns.
    const assignment = drawAssignment(track, size, seed % 2 ? "train" : "test", { draw: seed });
    const { message, inherited, reference } = assignment;
    const where = `${id}, draw ${seed}`;
    const things = listThings(assignment, size);
    expect(
      things.filter((traits) => traits.length > 0),
      where,
    ).toHaveLength(size);
    expect(message, where).not.toMatch(/undefined|NaN|\[object|\.\d{6}|node \d/);
    expect(Object.keys(rewire(reference)).length, where).toBeLessThanOrEqual(MAX_PICTURE_GRAPH_NODES);
    expect(readSavedTraits(rewire(reference)), where).toEqual(readSavedTraits(reference));
    if (size === 1) expect(Object.keys(reference), where).toHaveLength(7);
    if (inherited) expect(applyEdits(inherited.workflow, inherited.edits), where).toEqual(reference);
    if (track === "revise") expect(countRight(things, readSavedTraits(inherited.workflow)), where).toBe(0);
  }
});

test("the splits share no draw, no subject and no wording", () => {
  const [tested, trained] = [horizon, horizonTraining].map((suite) => {
    const ids = ["build-8", "revise-8", "repair-4"];
    const tasks = Array.from({ length: 20 }, (_, seed) => ids.map((id) => draw(id, seed, suite))).flat();
    return tasks.flatMap(({ params, spec: { turns } }) => {
      const [opening, ...lines] = turns[0].message.split("\n");
      const items = lines.filter((line) => /^(\d+\.|- [A-H]\d)/.test(line));
      const wordings = items.flatMap((line) => line.replace(/".*?"|\S*\d\S*/g, "_").split(", and then "));
      const subjects = JSON.stringify(turns[0].reference).match(/"a (\w+) (\w+) ([\w ]+)/);
      return [params.draw, opening, ...subjects.slice(1), ...wordings];
    });
  });
  expect(tested.filter((item) => trained.includes(item))).toEqual([]);
});

test("the limits grow with the size", () => {
  const [smallest, largest] = ["build-1", "build-128"].map((id) =>
    scaleLimits(horizon.limits, scenarioOf(horizon, id)),
  );
  expect(smallest).toEqual(horizon.limits);
  expect(largest).toMatchObject({ maxRounds: 150, timeoutMs: 9 * horizon.limits.timeoutMs });
});

test("a graph that doubles its picture at every node, or feeds itself, is read at once", () => {
  const graph = { 0: { class_type: "EmptyImage", inputs: { width: 1, height: 1, color: 0 } } };
  for (let id = 1; id < 400; id++) {
    const [image1, image2] = [0, 0].map((slot) => [String(id - 1), slot]);
    graph[id] = { class_type: "ImageStitch", inputs: { image1, image2, direction: "right" } };
  }
  graph.loop = { class_type: "ImageInvert", inputs: { image: ["loop", 0] } };
  expect(["3", "399", "loop"].map((id) => readTraits(graph, { inputs: { images: [id, 0] } }).size)).toEqual([8, 0, 0]);
});

describe("on the sandbox", () => {
  test("the oracle passes, by edits where it inherits a workflow, and its record verifies", async () => {
    const scenarios = "build-1,build-32,revise-1,revise-128,repair-1,repair-16";
    const { out } = await run({ suite: "horizon", models: "baseline:oracle", scenarios, seed: "1" });
    const { attempts } = verifyScores(recordsIn(out)[0]);
    expect(attempts).toHaveLength(6);
    for (const { scenario, result, transcript } of attempts) {
      const calls = callsOf(transcript);
      expect(result).toMatchObject({ score: 2, share: 1 });
      const last = { "build-1": "generate_image", "build-32": "run_workflow" }[scenario] ?? "edit_workflow";
      expect(calls.at(-1).function).toBe(last);
      expect(calls.at(-1).text).not.toContain("started again");
      expect(calls[0].ok).toBe(!scenario.startsWith("repair"));
    }
  });

  test("its right graphs match, and its near misses do not", async () => {
    const typed = { suite: "horizon", comfyui: "sandbox", scenarios: "build-8,revise-1,revise-16,repair-8" };
    const audits = await checkSuite(parseSettings(typed, {}), { progress: quiet(), signal: NEVER });
    expect(audits.flatMap(({ problems }) => problems)).toEqual([]);
    expect(audits.flatMap(({ wrong }) => wrong).filter(({ mismatch }) => mismatch)).toHaveLength(13);
  });

  test("sizes up to 4 leave half of an 8,192-token window free, even at 2.5 bytes a token", async () => {
    const { play, close, context } = await openArena({ suite: "horizon" });
    const tools = jsonBytes(toolboxOf(context.surface.tools).wire);
    for (const { id, solve } of horizon.scenarios.filter(({ size }) => size === 4)) {
      const { transcript } = await play(id, solve);
      const said = transcript.map((turn) => (turn.arguments ?? "") + turn.text).join("");
      expect(tools + said.length, id).toBeLessThan(2.5 * 4_096);
    }
    await close();
  });

  test("a job with one thing wrong scores 0, and has the share of the others", async () => {
    const { play, close } = await openArena({ suite: "horizon" });
    const { result } = await play("revise-4", function* (params) {
      return { prompt_id: yield* enqueue(assignmentOf("revise-4", params).spoil(2)) };
    }).finally(close);
    expect(result).toMatchObject({ verdict: "FAIL", score: 0, share: 0.75 });
  });

  test("a model that runs a job for each note is not cut short", async () => {
    const { play, close } = await openArena({ suite: "horizon" });
    const { result } = await play("revise-32", function* (params) {
      let reply = "";
      for (const edit of assignmentOf("revise-32", params).inherited.edits)
        reply = yield { tool: "edit_workflow", args: { edits: [edit] } };
      return { prompt_id: reply.match(/[0-9a-f-]{36}/)?.[0] ?? "none" };
    }).finally(close);
    expect(result).toMatchObject({ verdict: "PASS" });
  });

  test("a wrong picture does not have the reference rendered again", async () => {
    const { play, close, context } = await openArena({ suite: "horizon" });
    const post = vi.spyOn(context.services.comfy, "post");
    await play("revise-2", function* (params) {
      return { prompt_id: yield* enqueue(assignmentOf("revise-2", params).spoil(0)) };
    }).finally(close);
    expect(post.mock.calls.filter(([path]) => path === "/prompt")).toHaveLength(2);
  });

  test("no tool's reply holds a value of the solution, and the unchanged workflow earns no share", async () => {
    const { play, close } = await openArena({ suite: "horizon" });
    let secrets = 0;
    for (const seed of SEEDS) {
      const { result, task, transcript } = await play(
        "revise-8",
        function* () {
          yield { tool: "edit_workflow", args: { workflow: "reference", edits: [{ node: "Save", input: "none" }] } };
          yield { tool: "get_image_size", args: { filename: "reference.png" } };
          const args = { workflow: "workflow.json", edits: [] };
          const { prompt_id } = JSON.parse(yield { tool: "edit_workflow", args });
          yield { tool: "edit_workflow", args: { workflow: "reference", edits: [] } };
          return { prompt_id };
        },
        seed,
      );
      const { workflow, edits } = assignmentOf("revise-8", task.params).inherited;
      const replies = callsOf(transcript).map(({ text }) => text);
      const values = edits.map(({ value }) => JSON.stringify(value));
      const unknown = values.filter((value) => value.length > 5 && !JSON.stringify(workflow).includes(value));
      secrets += unknown.length;
      expect(unknown.filter((value) => replies.join().includes(`:${value}`))).toEqual([]);
      expect(result).toMatchObject({ score: 0, share: 0 });
    }
    await close();
    expect(secrets).toBeGreaterThan(0);
  });
});
