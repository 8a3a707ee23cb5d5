import { describe, expect, test } from "vitest";
import { z } from "zod";
import { doubling, fillWithJobs, mesh } from "../../bench/hostile/graphs.ts";
import { attemptAt, callWith, KINDS, realRecord, sealed, times } from "../../bench/hostile/records.ts";
import { checkLimits } from "../comfy/witness/limits.ts";
import { verifyEnvelope, verifyUpload } from "../ranking/verify.ts";
import { drawTask } from "../tasks/suite.ts";
import { suiteCalled, suiteLabels } from "../tasks/suites/catalog.ts";
import { SCALAR } from "./bounds.ts";
import { contents, dictionaryOf, listOf } from "./collections.ts";
import { fitAttempt, shareOf } from "./fit.ts";
import { canonical, objectOf } from "./json.ts";
import { checkMaxima, MAX_FOUND_PACKS, MAX_LISTED_FILES, RECORD_MAXIMA } from "./maxima.ts";
import { RunRecord } from "./schema.ts";

/** The paths in a schema for which `bound` states no maximum of the right kind. */
function unbounded(schema, bound, path = "") {
  const { def } = schema;
  const within = (kind, items) => (bound?.kind === kind ? items() : [path]);
  const ofItems = (kind, ...items) =>
    within(kind, () => items.flatMap((item) => unbounded(item, bound.item, `${path}[]`)));
  if (bound?.kind === "free") return [];
  if (contents.has(def.in)) return ofItems(contents.get(def.in).kind, contents.get(def.in).item);
  if (def.innerType) return unbounded(def.innerType, bound, path);
  if (def.type === "union") return def.options.flatMap((option) => unbounded(option, bound, path));
  if (def.type === "array") return ofItems("list", def.element);
  if (def.type === "tuple") return ofItems("list", ...def.items);
  if (def.type === "record") return ofItems("dictionary", def.valueType);
  if (def.type === "object") {
    const ofField = ([key, field]) => unbounded(field, bound.fields.get(key), `${path}.${key}`);
    return within("fields", () => Object.entries(def.shape).flatMap(ofField));
  }
  if (typeof bound !== "number") return [path];
  if (def.type === "string") return bound > SCALAR && bound >= (schema.maxLength ?? 0) ? [] : [path];
  return ["number", "boolean", "literal", "enum"].includes(def.type) ? [] : [path];
}

test("every list and text in the schema has a maximum", () => {
  expect(unbounded(RunRecord, RECORD_MAXIMA)).toEqual([]);
});

test("a list or text that is added to the schema without a maximum is noticed", () => {
  const added = z.object({ notes: listOf(z.string()), title: z.string(), seed: z.string(), plan: z.array(z.number()) });
  expect(unbounded(added, RECORD_MAXIMA)).toEqual([".notes", ".title", ".seed", ".plan"]);
});

test.each(KINDS)("a real record of %s is the same as an upload and as a stored file", async (kind) => {
  const envelope = Buffer.from(await sealed(realRecord(kind)));
  expect(await verifyUpload(envelope)).toEqual(await verifyEnvelope(envelope));
});

test.each(suiteLabels())("the tasks that %s draws are within the maxima", (label) => {
  const suite = suiteCalled(label);
  for (let seed = 0; seed < 10; seed++) {
    const tasks = suite.scenarios.map((scenario) => drawTask(suite, scenario, seed, "a.safetensors"));
    const attempts = tasks.map(({ prompt, followUps, params }) => ({ task: { prompt, followUps, params } }));
    expect(() => checkMaxima({ attempts })).not.toThrow();
  }
});

const inAttempt = (scenario, change) => (record) => change(attemptAt(record, scenario));
const inSchema = (values) => (record) => {
  record.surface.tools = [{ name: "t", description: "", parameters: { enum: values() } }];
};

describe.each([
  [
    "a list",
    inAttempt("models", ({ evidence }) => evidence.otherModels.push(...times(30_001, String))),
    "attempts[1].evidence.otherModels has more than 30000 entries",
  ],
  [
    "a text",
    inAttempt("models", ({ evidence }) => evidence.checkpoints.unshift("a".repeat(4_097))),
    "attempts[1].evidence.checkpoints[0] has more than 4096 characters",
  ],
  [
    "a key",
    inAttempt("generate", ({ evidence }) => {
      evidence.jobs[0].loaded["a".repeat(201)] = { width: 1, height: 1, pixels: "" };
    }),
    "attempts[4].evidence.jobs[0].loaded has more than 200 characters in a key",
  ],
  [
    "unknown fields",
    (record) => Object.assign(record, { one: times(30_000, Number), other: times(30_000, Number) }),
    "other has more than 50000 values in unknown fields",
  ],
  ["values", inSchema(() => times(500_000, () => 0)), "the payload holds more than 500000 values"],
  ["lists and objects", inSchema(() => times(160_000, () => [])), "more than 160000 lists and objects"],
  ["numbered keys", inSchema(() => times(50_001, () => ({ 1: 0 }))), "more than 50000 keys that are numbers"],
  ["layouts", inSchema(() => times(100_000, (index) => ({ [`k${index}`]: 0 }))), "more than 100000 keys in objects"],
  [
    "a graph's bytes",
    inAttempt("generate", (attempt) => fillWithJobs(attempt, 1, mesh("a".repeat(32_000)))),
    "attempts[4].evidence.jobs[0].graph has more than 32000 bytes",
  ],
  [
    "an attempt's graphs",
    inAttempt("generate", (attempt) => fillWithJobs(attempt, 24, mesh("a".repeat(2_000)))),
    "attempts[4].evidence.jobs has more than 192000 bytes of graphs",
  ],
  [
    "computed texts",
    inAttempt("generate", (attempt) => fillWithJobs(attempt, 1, copiesOfLongText())),
    "graph has more than 100000 characters in its nodes' results",
  ],
  [
    "normalised texts",
    inAttempt("queue", ({ transcript }) => transcript.push(callWith("\ufdfa".repeat(60_000)))),
    "attempts[3] has more than 1000000 characters of listings and tool results",
  ],
])("a record past the maximum of %s", (_name, change, message) => {
  const envelope = async () => {
    const record = realRecord("ladder@1");
    change(record);
    return Buffer.from(await sealed(record));
  };

  test("is refused as an upload, with the place and the limit", async () => {
    const refusal = { code: "too_large", message: expect.stringContaining(message) };
    await expect(verifyUpload(await envelope())).rejects.toMatchObject(refusal);
  });

  test("still opens where it is stored", async () => {
    expect((await verifyEnvelope(await envelope())).trial.complete).toBe(true);
  });
});

function copiesOfLongText() {
  const copy = { class_type: "PrimitiveString", inputs: { value: ["4", 0] }, outputs: ["STRING"] };
  const { 1: _reader, ...graph } = doubling("", 20_000);
  return { ...graph, ...Object.fromEntries(times(4, (id) => [20 + id, copy])) };
}

test("the witness refuses a graph whose computed texts a hub would", () => {
  expect(() => checkLimits(copiesOfLongText(), () => undefined)).toThrow("at most 100000 characters of text");
});

test("a record has no more jobs than the longest suite's turns can submit", () => {
  const attempts = (count) => times(count, () => ({ evidence: { jobs: times(192, () => ({})) } }));
  expect(() => checkMaxima({ attempts: attempts(15) })).not.toThrow();
  expect(() => checkMaxima({ attempts: attempts(16) })).toThrow(
    "attempts[15].evidence.jobs has more than 2880 entries",
  );
});

test("a later format is refused for its version, and not for its size", async () => {
  const later = { ...realRecord("ladder@2"), recordVersion: 99, scenarios: times(101, String) };
  await expect(verifyUpload(Buffer.from(await sealed(later)))).rejects.toMatchObject({ code: "unsupported_version" });
});

test("a later release may add a field to every call", async () => {
  const record = realRecord("ladder@2");
  for (const { transcript } of record.attempts) transcript.push(...times(200, () => ({ ...callWith(""), ms: 1 })));
  expect((await verifyUpload(Buffer.from(await sealed(record)))).trial.total).toBe(20);
});

test("the runner trims listings that fit a large share but not the maxima", () => {
  const record = realRecord("folder");
  const [attempt] = record.attempts;
  attempt.evidence.otherModels = times(MAX_LISTED_FILES + 1, (index) => `lora-${index}.pt`);
  attempt.evidence.searches = [
    { query: "", packs: times(MAX_FOUND_PACKS + 1, (id) => ({ id: `p${id}`, name: `p${id}` })) },
  ];
  expect(() => checkMaxima(record)).toThrow("has more than");
  expect(() => checkMaxima({ ...record, attempts: [fitAttempt(attempt, shareOf({}, 1))] })).not.toThrow();
});

test("a list and a dictionary report their first bad entry alone", () => {
  const schema = dictionaryOf(z.string(), listOf(z.number()));
  const { error } = schema.safeParse({ a: [1], b: [1, "x", "y"], c: ["z"] });
  expect(error.issues.map(({ path }) => path)).toEqual([["b", 1]]);
});

test("an object with numbered keys is built as any other", () => {
  const json = '{"b":1,"1000":2,"__proto__":3,"20":4,"4294967294":5}';
  const entries = Object.entries(JSON.parse(json));
  expect(Object.entries(objectOf(entries))).toEqual(entries);
  expect(canonical(JSON.parse(json))).toBe('{"20":4,"1000":2,"4294967294":5,"__proto__":3,"b":1}');
});
