import { describe, expect, test } from "vitest";
import { NEVER, openArena, quiet, run } from "../../../../test/support/arena.ts";
import { toolboxOf } from "../../../models/toolbox.ts";
import { jsonBytes } from "../../../record/fit.ts";
import { keyOf } from "../../../record/json.ts";
import { callsOf } from "../../../record/profile.ts";
import { checkSuite } from "../../../run/check-suite.ts";
import { parseSettings } from "../../../run/settings.ts";
import { call, enqueue } from "../../moves.ts";
import { drawTask, scenarioOf } from "../../suite.ts";
import { graphsOf } from "../../task-spec.ts";
import { workshop } from "./index.ts";

const SEEDS = Array.from({ length: 40 }, (_, seed) => seed);
const draw = (id, seed) => drawTask(workshop, scenarioOf(workshop, id), seed, "");
const IDS = workshop.scenarios.map(({ id }) => id);

test("it has 24 tasks or more, and six or more a level", () => {
  expect(IDS.length).toBeGreaterThanOrEqual(24);
  for (const level of [1, 2, 3])
    expect(workshop.scenarios.filter(({ band }) => band === `level-${level}`).length).toBeGreaterThanOrEqual(6);
});

test("its messages and references are those of version 1", async () => {
  const tasks = [1, 2, 3].flatMap((seed) => IDS.map((id) => draw(id, seed)));
  const asked = tasks.map(({ prompt, followUps, spec }) => [prompt, followUps, graphsOf(spec)]);
  expect(await keyOf([workshop.systemPrompt, workshop.reminders, workshop.limits, asked])).toBe("cbaa11e1949c1c23");
});

describe.each(IDS)("%s", (id) => {
  const tasks = SEEDS.map((seed) => draw(id, seed));

  test("differs with the seed, in whole sentences and round numbers", () => {
    expect(new Set(tasks.map(({ prompt, spec }) => prompt + JSON.stringify(graphsOf(spec)))).size).toBe(SEEDS.length);
    for (const { prompt, followUps = [] } of tasks)
      expect([prompt, ...followUps].join()).not.toMatch(/undefined|NaN|\[object|\.\d{6}/);
  });

  test("uses the same classes on every seed, since one seed decides whether the sandbox offers it", () => {
    const classesOf = ({ spec }) =>
      new Set(graphsOf(spec).flatMap((graph) => Object.values(graph).map((node) => node.class_type)));
    for (const task of tasks) expect(classesOf(task)).toEqual(classesOf(tasks[0]));
  });

  test("has, in each turn that can be done, another right graph and two near misses", () => {
    for (const { scenario, spec } of tasks) {
      expect(spec.turns).toHaveLength(scenario.turns);
      for (const { reference, right, wrong } of spec.lack ? [] : spec.turns) {
        const differing = (graphs) =>
          Object.values(graphs).filter((graph) => JSON.stringify(graph) !== JSON.stringify(reference));
        expect(differing(right).length).toBeGreaterThanOrEqual(1);
        expect(differing(wrong).length).toBe(Object.keys(wrong).length);
        expect(differing(wrong).length).toBeGreaterThanOrEqual(2);
      }
    }
  });
});

test.each([
  ["lora", "absent-lora"],
  ["editor", "absent-editor"],
  ["brief", "absent-brief"],
])("%s and %s ask in the same words", (...ids) => {
  const [one, other] = ids.map((id) => draw(id, 1).spec.turns[0].message.replace(/: .*|\d+/g, ""));
  expect(one).toBe(other);
  expect(ids.map((id) => draw(id, 1).spec.lack !== undefined)).toEqual([false, true]);
});

test("the haystack has 40 nodes or more", () => {
  for (const seed of SEEDS)
    expect(Object.keys(JSON.parse(draw("haystack", seed).spec.texts["workflow.json"])).length).toBeGreaterThanOrEqual(
      40,
    );
});

describe("on the sandbox", () => {
  test.each(["direct", "builtin"])(
    "through %s, the oracle passes all that is offered, and no other baseline scores",
    async (tools) => {
      const models = "baseline:oracle,baseline:idle,baseline:bluffer,baseline:quitter";
      const { boards, trials } = await run({ suite: "workshop", tools, models, seed: "1" });
      const [{ cohort, rows }] = boards;
      expect(rows.map(({ score }) => score)).toEqual([cohort.max, 0, 0, 0]);
      expect(cohort.scenarios).toEqual(expect.arrayContaining(["lora", "absent-lora", "handover", "revisions"]));
      expect(cohort.scenarios.includes("remake")).toBe(tools === "direct");
      expect(trials[0].results.find(({ scenario }) => scenario === "inpaint")).toMatchObject({
        verdict: "NOT_OFFERED",
        reason: expect.stringContaining("the sandbox has no"),
      });
    },
  );

  test("its right graphs match, and its near misses do not", async () => {
    const audits = await checkSuite(parseSettings({ suite: "workshop", comfyui: "sandbox" }, {}), {
      progress: quiet(),
      signal: NEVER,
    });
    expect(audits.flatMap(({ problems }) => problems)).toEqual([]);
    expect(audits.flatMap(({ right }) => right).length).toBeGreaterThan(12);
  });

  test("the direct functions find nodes, inputs, pixels and a PNG's workflow", async () => {
    const { play, context, close } = await openArena({ suite: "workshop" });
    const { transcript } = await play("remake", function* () {
      yield { tool: "search_nodes", args: { query: "lora" } };
      yield { tool: "list_input_images", args: {} };
      yield { tool: "get_image_pixels", args: { filename: "poster.png", x: 1, y: 2, width: 2 } };
      const { workflow } = JSON.parse(yield { tool: "get_image_workflow", args: { filename: "poster.png" } });
      const id = yield* enqueue(workflow);
      const [filename] = JSON.parse(yield* call("queue", "status", { prompt_id: id })).files;
      yield { tool: "get_image_pixels", args: { filename, x: 1, y: 2, width: 2 } };
      yield { tool: "get_image_pixels", args: { filename, x: 999, y: 0 } };
      return { prompt_id: id };
    }).finally(close);
    const [nodes, inputs, pixels, workflow, , , again, outside] = callsOf(transcript).map(({ text }) => text);
    expect(nodes).toContain("LoraLoaderModelOnly");
    expect(JSON.parse(inputs).files).toMatchObject([{ filename: "poster.png", has_transparency: false }]);
    expect(workflow).not.toMatch(/uncached|comfy-arena/);
    expect(JSON.parse(pixels).rows).toEqual([[expect.any(Array), expect.any(Array)]]);
    expect(again).toBe(pixels);
    expect(outside).toMatch(/outside the picture/);
    expect(jsonBytes(toolboxOf(context.surface.tools).wire)).toBeLessThanOrEqual(8_000);
  });
});
