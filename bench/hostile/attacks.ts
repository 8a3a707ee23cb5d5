import { type Attempt, emptyEvidence, type Graph, type RunRecord } from "../../core/record/schema.ts";
import { doubling, fillWithJobs, mesh, promptsOf, samplerChain } from "./graphs.ts";
import { attemptAt, callWith, type Kind, realRecord, runOf, sealed, sealedText, times } from "./records.ts";

/** Makes an envelope. At a `scale` of 0.5, each size that its sender chooses is halved. */
export type Attack = (scale: number) => Promise<string>;

const ANSWER = 16_000;

function onRecord(kind: Kind, change: (record: RunRecord, scale: number) => void): Attack {
  return (scale) => {
    const record = realRecord(kind);
    change(record, scale);
    return sealed(record);
  };
}

function onAttempt(kind: Kind, scenario: string, change: (attempt: Attempt, scale: number) => void): Attack {
  return onRecord(kind, (record, scale) => change(attemptAt(record, scenario), scale));
}

function onAnswers(kind: Kind, answer: (length: number) => string): Attack {
  return onRecord(kind, ({ attempts }, scale) => {
    for (const attempt of attempts) attempt.finalAnswer = answer(scale * (ANSWER - 100));
  });
}

function onGraphs(kind: Kind, graph: (prompt: string) => Graph): Attack {
  return onRecord(kind, (record, scale) => {
    record.surface.profile.moves = {};
    for (const attempt of record.attempts) fillWithJobs(attempt, 24 * scale, graph(promptsOf(attempt)));
  });
}

function onEnvelope(change: (envelope: object, scale: number) => object): Attack {
  return async (scale) => JSON.stringify(change(JSON.parse(await sealed(realRecord("ladder@2"))), scale));
}

/** Puts `count` values into a tool's schema, where a record may hold any JSON. */
function inToolSchema(count: number, value: (index: number) => unknown): Attack {
  return onRecord("ladder@2", ({ surface }, scale) => {
    const half = (tool: number): unknown[] => times((scale * count) / 2, (index) => value(2 * index + tool));
    surface.tools = times(2, (tool) => ({ name: "t", description: "", parameters: { enum: half(tool) } }));
  });
}

/** An agent's record of a suite folder with `tasks` tasks of `turns` turns. */
function onFolder(tasks: number, turns: number, change: (attempt: Attempt, scale: number) => void): Attack {
  return onRecord("folder", (record, scale) => {
    const ids = times(tasks, (index) => `task-${index}`);
    const { surface, manifest, attempts } = record;
    Object.assign(manifest ?? {}, { tasks: ids.map((id) => ({ id, level: 1, turns, params: {} })) });
    Object.assign(surface.profile, { agent: true, families: Object.fromEntries(ids.map((id) => [id, ["queue"]])) });
    Object.assign(record, { recordVersion: 4, model: { ...record.model, api: "agent" } });
    const blank = { task: { prompt: "", params: {} }, transcript: [callWith("")] };
    record.attempts = ids.map((scenario) => structuredClone({ ...attempts[0], ...blank, scenario }) as Attempt);
    for (const attempt of record.attempts) change(attempt, scale);
  });
}

function onReplies(reply: (length: number) => string): Attack {
  return onFolder(15, 8, (attempt, scale) => {
    attempt.turns = times(8, () => ({ reply: reply(scale * ANSWER), ending: attempt.ending }));
  });
}

function onToolResults(piece: string, length: number): Attack {
  return onAttempt("ladder@1", "registry", (attempt, scale) => {
    attempt.finalAnswer += " or comfyui-invented";
    attempt.transcript.push(callWith(`|${runOf("heading ", 4_000)}|\n|-|\n${runOf(piece, scale * length)}`));
  });
}

function manyDevices(attempt: Attempt, scale: number): void {
  const device = (index: number, stats: number) => ({ name: `card ${stats} ${index}`, free: 1e9 + index, total: 2e9 });
  const stats = (place: number) => ({ devices: times(16, (index) => device(index, place)), ramFree: 0, ramTotal: 3e9 });
  attempt.evidence.stats = times(32 * scale, stats);
}

function distinctKeys(object: number): object {
  return Object.fromEntries(times(125, (key) => [`k${(object * 125 + key).toString(36)}`, 0]));
}

function inBinary(value: number): string {
  return [...value.toString(2)].join(" ");
}

/** The three faults that the maxima and the linear checks were first made for. */
export const EXAMPLES = {
  "a long heading over many rows": onAttempt("ladder@1", "health", (attempt, scale) => {
    attempt.finalAnswer = `|${"1 gb ".repeat(800 * scale)}|\n|-|\n${"|\n".repeat(2_000 * scale)}`;
  }),
  "1.2 million empty attempts": (scale) =>
    sealedText({ ...realRecord("ladder@1"), attempts: [] }, (text) =>
      text.replace('"attempts":[]', `"attempts":[${"{},".repeat(1_200_000 * scale - 1)}{}]`),
    ),
  "20,000 checkpoints of one name": onAttempt("ladder@1", "models", (attempt, scale) => {
    attempt.evidence.checkpoints = times(20_000 * scale, () => "a");
    attempt.finalAnswer = "a ".repeat(2_000 * scale);
  }),
} satisfies Record<string, Attack>;

const ON_THE_READER: Record<string, Attack> = {
  "a million signatures": onEnvelope((envelope, scale) => ({
    ...envelope,
    signatures: times(scale * 1.5e6, () => ({})),
  })),
  "base64 that is all padding": onEnvelope((envelope, scale) => ({
    ...envelope,
    payload: `${runOf("=", scale * 4.9e6)}a`,
  })),
  "base64 in the URL alphabet": onEnvelope((envelope, scale) => ({ ...envelope, payload: runOf("-_", scale * 4.9e6) })),
  "calls that lack every field": onRecord("ladder@2", ({ attempts }, scale) => {
    for (const attempt of attempts)
      Object.assign(attempt, { transcript: times(scale * 1e4, () => ({ role: "tool" })) });
  }),
  "empty objects in a schema": inToolSchema(155_000, () => ({})),
  "numbered keys in a schema": inToolSchema(49_000, () => ({ 34: {}, b: {} })),
  "distinct keys in a schema": inToolSchema(2_900, distinctKeys),
  "distinct keys, just short of the limit": inToolSchema(790, distinctKeys),
  "nodes with a numbered input": onFolder(15, 8, ({ evidence }, scale) => {
    const node = { class_type: "", inputs: { 1000: 0 }, outputs: [] };
    const graph = Object.fromEntries(times(400, (id) => [`n${id}`, node]));
    const job = { id: "", call: 0, graph, status: "error" as const, seen: true, images: [], loaded: {} };
    evidence.jobs = times(8 * scale, () => job);
  }),
  "every count at its limit": onFolder(15, 8, ({ scenario, evidence }, scale) => {
    const task = Number(scenario.replace(/\D/g, ""));
    const node = (inputs: object) => ({ class_type: "界", inputs, outputs: [] });
    const nodes = [
      ...times(50 * scale, (index) => node(distinctKeys(50 * task + index))),
      node({ a: { b: times(3_200 * scale, () => ({ 34: 0.5 })) } }),
      node({ a: { b: times(6_500 * scale, () => ({})), c: times(5_000 * scale, (index) => `${task} ${index}`) } }),
    ];
    const graph = Object.fromEntries(nodes.entries());
    Object.assign(evidence, {
      jobs: [{ id: "", call: 0, graph, status: "error", seen: true, images: [], loaded: {} }],
    });
  }),
  "full listings in every attempt": onRecord("ladder@1", ({ attempts }, scale) => {
    for (const { evidence } of attempts) {
      evidence.checkpoints = times(24_000 * scale, (index) => `é${index.toString(36)}`);
      evidence.otherModels = times(24_000 * scale, (index) => `_${index.toString(36)}`);
    }
  }),
};

const ON_ANSWERS: Record<string, Attack> = {
  "a table just short of the limit": onAnswers(
    "ladder@1",
    (length) => `|cpu ${runOf("1g ", 24)}|\n|-|\n${runOf("|1g 1\n", length)}`,
  ),
  "blank lines after a label": onAnswers("ladder@1", (length) => `cpu:${runOf("\n", length)}x`),
  "commas between two amounts": onAnswers("ladder@1", (length) => `cpu 1 gb${runOf(",", length)}x 1 gb`),
  "an answer that NFKC expands": onAnswers("ladder@1", (length) => `cpu ${runOf("\ufdfa", length)}`),
  "combining marks out of order": onAnswers(
    "ladder@1",
    (length) => runOf("\u0301", length / 2) + runOf("\u0316", length / 2),
  ),
  "one sentence of many names": onAttempt("ladder@1", "generate", (attempt, scale) => {
    const job = attempt.evidence.jobs[0]?.id ?? "";
    attempt.evidence.assets = times(200 * scale, (index) => ({ id: `${runOf("q ", 2 * (index % 100))}q`, job }));
    attempt.finalAnswer = runOf("q ", scale * ANSWER);
  }),
  "many devices and many amounts": onAttempt("ladder@1", "health", (attempt, scale) => {
    manyDevices(attempt, scale);
    attempt.finalAnswer = `card 0 0 ${runOf("3g ", scale * ANSWER - 20)}`;
  }),
  "many devices and a long name": onAttempt("ladder@2", "health", (attempt, scale) => {
    manyDevices(attempt, scale);
    attempt.finalAnswer = JSON.stringify({ device: runOf("a ", scale * ANSWER - 50), free_vram_gb: 1 });
  }),
  "names made of the answer's words": onAttempt("ladder@1", "models", (attempt, scale) => {
    attempt.evidence.checkpoints = times(30_000 * scale, inBinary);
    attempt.finalAnswer = times(2_000, inBinary)
      .join("-")
      .slice(0, scale * ANSWER);
  }),
  "many packs": onAttempt("ladder@1", "registry", (attempt, scale) => {
    const pack = (index: number) => ({ id: `é-${index}`, name: `*é_${index}` });
    const search = (place: number) => times(2_000, (index) => pack(2_000 * place + index));
    attempt.evidence.searches = times(12 * scale, (place) => ({
      query: `${attempt.task.params.query}`,
      packs: search(place),
    }));
    attempt.finalAnswer = runOf("é ", scale * ANSWER);
  }),
  "a tool's result of table rows": onToolResults("|\n", 950_000),
  "a tool's result of table cells": onToolResults("x|", 950_000),
  "a tool's result that NFKC expands": onToolResults("\ufdfa", 1_150_000),
  "a tool's result just short of that limit": onToolResults("\ufdfa", 52_000),
  "a tool's result of combining marks": onToolResults("\u0301\u0316", 900_000),
  "false starts of JSON in 120 turns": onReplies((length) => runOf('{"', length)),
  "small objects in 120 turns": onReplies((length) => runOf('{"\\n":1}', length)),
  "nested objects in 120 turns": onReplies(
    (length) => `${'{"a":'.repeat(30)}[${runOf("1,", length - 200)}1]${"}".repeat(30)}`,
  ),
};

const ON_EVIDENCE: Record<string, Attack> = {
  "chains of samplers": onGraphs("ladder@2", samplerChain),
  "meshes of images": onGraphs("ladder@1", mesh),
  "texts that double": onGraphs("ladder@2", (prompt) => doubling(prompt, 20_000)),
  "many calls and many refusals": onAttempt("ladder@2", "breakfix", (attempt, scale) => {
    attempt.transcript = times(10_000 * scale, () => callWith("", "generate_image"));
    const refusals = times(10_000 * scale, (call) => ({ call, jobsBefore: 0, checkpoints: [] }));
    attempt.evidence = { ...emptyEvidence(), refusals, served: refusals.map(({ call }) => call).reverse() };
  }),
  "the most jobs of a picture suite": onFolder(15, 8, ({ evidence }, scale) => {
    const picture = (index: number) => ({ width: 1, height: 1, pixels: `${index}` });
    const nearest = [{ largest: 0, mean: 0, region: [0, 0, 0, 0], asked: 63 }];
    const images = times(7, () => ({ ...picture(0), node: "", filename: "", type: "output", nearest }));
    const job = { call: 0, graph: {}, status: "success", seen: true, images, loaded: {} };
    Object.assign(evidence, { jobs: times(192 * scale, (id) => ({ ...job, id: `${id}` })) });
    Object.assign(evidence.pictures ?? {}, { asked: times(8, () => times(64, picture)) });
  }),
  "placeholders that multiply a value": onRecord("folder", ({ manifest, attempts }, scale) => {
    const value = runOf("\ufdfa", 1_700 * scale);
    for (const task of manifest?.tasks ?? [])
      Object.assign(task, { impossible: runOf("{{a}}", 200), params: { a: [value] } });
    for (const { task, evidence } of attempts) {
      task.params = { a: value };
      Object.assign(evidence.pictures ?? {}, { listings: [], denied: times(32 * scale, String) });
    }
  }),
};

/** One for each way that was found to make work grow faster than an upload does. */
export const ATTACKS: Record<string, Attack> = { ...EXAMPLES, ...ON_THE_READER, ...ON_ANSWERS, ...ON_EVIDENCE };
