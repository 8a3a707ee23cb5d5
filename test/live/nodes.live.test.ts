import { randomUUID } from "node:crypto";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { outputTypes, slotsOf } from "../../core/comfy/inputs.ts";
import { admitTaskNodes } from "../../core/comfy/nodes/admission.ts";
import { NODE_TABLE } from "../../core/comfy/nodes/table.ts";
import { typeGraph } from "../../core/comfy/witness/guard.ts";
import { openWitness } from "../../core/comfy/witness/witness.ts";
import { NEVER, openArena } from "../support/arena.ts";
import { estimated, flatten, n, preview, sizeCases } from "../support/node-graphs.ts";
import { SERVER } from "./setup.ts";

const { target, close } = await openArena(SERVER);
afterAll(close);
const { classOf } = target.services;
const CASES = sizeCases(target.server.checkpoint);
const classes = new Map(await Promise.all([...NODE_TABLE.keys()].map(async (name) => [name, await classOf(name)])));
const namesWhere = (holds) =>
  [...classes]
    .filter(([name, nodeClass]) => nodeClass && holds(nodeClass, NODE_TABLE.get(name), name))
    .map(([name]) => name);
const makesPixels = (nodeClass) => outputTypes(nodeClass).some((type) => ["IMAGE", "LATENT", "MASK"].includes(type));

test("the server has every class of the table", () => {
  expect([...classes.keys()].filter((name) => !classes.get(name))).toEqual([]);
});

test("no class that reads the owner's files, writes its own, trains or runs a text is admitted", async () => {
  const names = [
    ...["LoadLatent", "DiffusersLoader", "LoadImageDataSetFromFolder", "LoadTrainingDataset", "Load3D", "Painter"],
    ...["WebcamCapture", "RecordAudio", "SaveLatent", "SaveText", "CheckpointSave", "SaveGLB", "Preview3D"],
    ...["TrainLoraNode", "GLSLShader", "TorchCompileModel", "StringFormat", "RegexReplace"],
  ];
  const harmless = ["WanImageToVideo", "ImageOnlyCheckpointLoader", "ComfyMathExpression", "TextGenerate"];
  const taskNodes = await admitTaskNodes([flatten(...[...names, ...harmless].map((name) => n(name)))], classOf);
  expect([...taskNodes.objections.keys()]).toEqual(names);
  expect([...taskNodes.classes.keys()]).toEqual(harmless);
});

test("every class that makes pixels or sigmas says how many", () => {
  expect(
    namesWhere((nodeClass, rule) => (makesPixels(nodeClass) || nodeClass.output.includes("SIGMAS")) && !rule.makes),
  ).toEqual([]);
});

test("every class that makes pixels has a case, unless it needs a file or a model of its own", () => {
  const tried = new Set(CASES.flatMap(([, root]) => Object.values(flatten(root)).map((node) => node.class_type)));
  const excused = /^(LoadImage|EmptyFlux2|EmptyHunyuan|ImageUpscaleWithModel)/;
  expect(
    namesWhere(
      (nodeClass, _rule, name) =>
        makesPixels(nodeClass) && !nodeClass.output_node && !tried.has(name) && !excused.test(name),
    ),
  ).toEqual([]);
});

test("no class gives a list, which would run the nodes after it many times", () => {
  expect(namesWhere((nodeClass) => nodeClass.output_is_list?.includes(true))).toEqual([]);
});

test("the only output nodes are those whose pictures the witness collects", () => {
  expect(namesWhere((nodeClass) => nodeClass.output_node).sort()).toEqual(["MaskPreview", "PreviewImage", "SaveImage"]);
});

test("every input that a rule reads is one of its class's", () => {
  const strays = [...classes].flatMap(([name, nodeClass]) => {
    const rule = NODE_TABLE.get(name);
    const read = new Set(Object.keys(rule.ranges ?? {}));
    // A shared rule reads with a default those inputs that only some of its classes have.
    const reading = (answer) => (input, absent) => {
      if (absent === undefined) read.add(input);
      return answer;
    };
    const extent = { width: 64, height: 64, batch: 1 };
    const node = {
      ...{ has: () => false, value: reading(), flag: reading(), text: reading("x"), parts: reading(1) },
      ...{ int: reading(64), signed: reading(64), float: reading(1), extent: reading(extent), extents: () => [] },
      ...{ file: () => ({ image: extent, mask: extent }), refuse() {} },
    };
    rule.makes?.(node);
    rule.samples?.(node);
    const declared = nodeClass ? slotsOf(nodeClass).map((slot) => slot.name) : [...read];
    return [...read].filter((input) => !declared.includes(input)).map((input) => `${name}.${input}`);
  });
  expect(strays).toEqual([]);
});

test.each(CASES)("the estimate is what the server makes: %s", async (_name, root, expected) => {
  const witness = await openWitness(target.services, { trial: randomUUID(), attempt: randomUUID() });
  onTestFinished(witness.close);
  const prompt = flatten(preview(root));
  const reply = await fetch(`${witness.url}/prompt`, { method: "POST", body: JSON.stringify({ prompt }) });
  expect(reply.status, await reply.text()).toBe(200);
  await witness.settle(NEVER);
  const [job] = (await witness.close()).jobs;
  const images = job.images.filter(({ node }) => node === "0");
  expect([images[0]?.width, images[0]?.height, images.length]).toEqual(expected);
  expect(estimated(await typeGraph(prompt, classOf))).toEqual(expected);
});
