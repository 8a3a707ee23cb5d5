import { type Attempt, emptyEvidence, type Graph, type RunRecord } from "../../core/record/schema.ts";
import { callWith, envelopeOf } from "../synthetic.ts";
import { doubling, fillWithJobs, mesh, promptsOf, samplerChain } from "./graphs.ts";
import { attemptAt, type Kind, realRecord, runOf, sealedText, times } from "./records.ts";

/** Makes an envelope. */
type Attack = () => Promise<string>;

const ANSWER = 16_000;

function onRecord(kind: Kind, change: (record: RunRecord) => void): Attack {
  return () => {
    const record = realRecord(kind);
    change(record);
    return envelopeOf(record);
  };
}

function onAttempt(scenario: string, change: (attempt: Attempt) => void): Attack {
  return onRecord("ladder", (record) => change(attemptAt(record, scenario)));
}

function onGraphs(graph: (prompt: string) => Graph): Attack {
  return onRecord("ladder", (record) => {
    record.surface.profile.moves = {};
    for (const attempt of record.attempts) fillWithJobs(attempt, 24, graph(promptsOf(attempt)));
  });
}

function onEnvelope(change: (envelope: object) => object): Attack {
  return async () => JSON.stringify(change(JSON.parse(await envelopeOf(realRecord("ladder")))));
}

/** Puts `count` values into a tool's schema, where a record may hold any JSON. */
function inToolSchema(count: number, value: (index: number) => unknown): Attack {
  return onRecord("ladder", ({ surface }) => {
    const half = (tool: number): unknown[] => times(count / 2, (index) => value(2 * index + tool));
    surface.tools = times(2, (tool) => ({ name: "t", description: "", parameters: { enum: half(tool) } }));
  });
}

/** An agent's record of a suite folder with `tasks` tasks of `turns` turns. */
function onFolder(tasks: number, turns: number, change: (attempt: Attempt) => void): Attack {
  return onRecord("folder", (record) => {
    const ids = times(tasks, (index) => `task-${index}`);
    const { surface, manifest, attempts } = record;
    Object.assign(manifest ?? {}, { tasks: ids.map((id) => ({ id, level: 1, turns, params: {} })) });
    Object.assign(surface.profile, { agent: true, families: Object.fromEntries(ids.map((id) => [id, ["queue"]])) });
    record.model.api = "agent";
    const blank = { task: { prompt: "", params: {} }, transcript: [callWith("")] };
    record.attempts = ids.map((scenario) => structuredClone({ ...attempts[0], ...blank, scenario }) as Attempt);
    for (const attempt of record.attempts) change(attempt);
  });
}

function onReplies(reply: (length: number) => string): Attack {
  return onFolder(15, 8, (attempt) => {
    attempt.turns = times(8, () => ({ reply: reply(ANSWER), ending: attempt.ending }));
  });
}

function distinctKeys(object: number): object {
  return Object.fromEntries(times(125, (key) => [`k${(object * 125 + key).toString(36)}`, 0]));
}

function onListing(piece: string, length: number): Attack {
  return onAttempt("models", ({ evidence }) => evidence.checkpoints.unshift(runOf(piece, length)));
}

/** One for each limit, and for each way that was found to make work grow faster than an upload does. */
export const ATTACKS = {
  "1.2 million empty attempts": () =>
    sealedText({ ...realRecord("ladder"), attempts: [] }, (text) =>
      text.replace('"attempts":[]', `"attempts":[${"{},".repeat(1_200_000)}{}]`),
    ),
  "a million levels": () =>
    sealedText({ ...realRecord("ladder"), attempts: [] }, (text) =>
      text.replace('"attempts":[]', `"attempts":${"[".repeat(1e6)}${"]".repeat(1e6)}`),
    ),
  "a list of wrong types": onRecord("ladder", ({ surface }) => {
    Object.assign(surface.profile, { allow: times(490_000, () => 0) });
  }),
  "a million signatures": onEnvelope((envelope) => ({
    ...envelope,
    signatures: times(1.5e6, () => ({})),
  })),
  "base64 that is all padding": onEnvelope((envelope) => ({
    ...envelope,
    payload: `${runOf("=", 4.9e6)}a`,
  })),
  "base64 in the URL alphabet": onEnvelope((envelope) => ({ ...envelope, payload: runOf("-_", 4.9e6) })),
  "calls that lack every field": onRecord("ladder", ({ attempts }) => {
    for (const attempt of attempts) Object.assign(attempt, { transcript: times(1e4, () => ({ role: "tool" })) });
  }),
  "numbered keys in a schema": inToolSchema(49_000, () => ({ 34: {}, b: {} })),
  "distinct keys, just short of the limit": inToolSchema(790, distinctKeys),
  "nodes with a numbered input": onFolder(15, 8, ({ evidence }) => {
    const node = { class_type: "", inputs: { 1000: 0 }, outputs: [] };
    const graph = Object.fromEntries(times(400, (id) => [`n${id}`, node]));
    const job = { id: "", call: 0, graph, status: "error" as const, seen: true, images: [], loaded: {} };
    evidence.jobs = times(8, () => job);
  }),
  "every count at its limit": onFolder(15, 8, ({ scenario, evidence }) => {
    const task = Number(scenario.replace(/\D/g, ""));
    const node = (inputs: object) => ({ class_type: "界", inputs, outputs: [] });
    const nodes = [
      ...times(50, (index) => node(distinctKeys(50 * task + index))),
      node({ a: { b: times(3_200, () => ({ 34: 0.5 })) } }),
      node({ a: { b: times(6_500, () => ({})), c: times(5_000, (index) => `${task} ${index}`) } }),
    ];
    const graph = Object.fromEntries(nodes.entries());
    Object.assign(evidence, {
      jobs: [{ id: "", call: 0, graph, status: "error", seen: true, images: [], loaded: {} }],
    });
  }),
  "a listing of empty names": onAttempt("models", ({ evidence }) => {
    evidence.checkpoints = times(330_000, () => "");
  }),
  "a listing that NFKC expands": onListing("\ufdfa", 1_150_000),
  "a listing of combining marks": onListing("\u0301\u0316", 900_000),
  "many packs": onAttempt("registry", ({ evidence, task }) => {
    const packs = times(30_000, (index) => ({ id: `é${index}`, name: "é" }));
    evidence.searches = [{ query: `${task.params.query}`, packs }];
  }),
  "false starts of JSON in 120 turns": onReplies((length) => runOf('{"', length)),
  "nested objects in 120 turns": onReplies(
    (length) => `${'{"a":'.repeat(30)}[${runOf("1,", length - 200)}1]${"}".repeat(30)}`,
  ),
  "chains of samplers": onGraphs(samplerChain),
  "meshes of images": onGraphs(mesh),
  "texts that double": onGraphs((prompt) => doubling(prompt, 20_000)),
  "many calls and many refusals": onAttempt("breakfix", (attempt) => {
    attempt.transcript = times(10_000, () => callWith("", "generate_image"));
    const refusals = times(10_000, (call) => ({ call, jobsBefore: 0, checkpoints: [] }));
    attempt.evidence = { ...emptyEvidence(), refusals, served: refusals.map(({ call }) => call).reverse() };
  }),
  "the most jobs of a picture suite": onFolder(15, 8, ({ evidence }) => {
    const picture = (index: number) => ({ width: 1, height: 1, pixels: `${index}` });
    const nearest = [{ largest: 0, mean: 0, region: [0, 0, 0, 0], asked: 63 }];
    const images = times(7, () => ({ ...picture(0), node: "", filename: "", type: "output", nearest }));
    const job = { call: 0, graph: {}, status: "success", seen: true, images, loaded: {} };
    Object.assign(evidence, { jobs: times(192, (id) => ({ ...job, id: `${id}` })) });
    Object.assign(evidence.pictures ?? {}, { asked: times(8, () => times(64, picture)) });
  }),
  "placeholders that multiply a value": onRecord("folder", ({ manifest, attempts }) => {
    const value = runOf("\ufdfa", 1_700);
    for (const task of manifest?.tasks ?? [])
      Object.assign(task, { impossible: runOf("{{a}}", 200), params: { a: [value] } });
    for (const { task, evidence } of attempts) {
      task.params = { a: value };
      Object.assign(evidence.pictures ?? {}, { listings: [], denied: times(32, String) });
    }
  }),
} satisfies Record<string, Attack>;

/** One that is scored, one that is refused, and one that has the first one's ids. */
export const EXAMPLES = [ATTACKS["many packs"], ATTACKS["1.2 million empty attempts"], ATTACKS["texts that double"]];
