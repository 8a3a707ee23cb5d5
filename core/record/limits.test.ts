import { expect, test } from "vitest";
import { z } from "zod";
import { doubling, fillWithJobs, mesh } from "../../bench/hostile/graphs.ts";
import { attemptAt, KINDS, realRecord, times } from "../../bench/hostile/records.ts";
import { callWith, envelopeOf } from "../../bench/synthetic.ts";
import { checkLimits } from "../comfy/witness/limits.ts";
import { verifyEnvelope, verifyUpload } from "../ranking/verify.ts";
import { dictionaryOf, listOf } from "./collections.ts";
import { parseRecord } from "./envelope.ts";
import { fitAttempt, shareOf } from "./fit.ts";
import { canonical, objectOf } from "./json.ts";

test.each(KINDS)("a real record of %s is the same as an upload and as a stored file", async (kind) => {
  const envelope = Buffer.from(await envelopeOf(realRecord(kind)));
  expect(await verifyUpload(envelope)).toEqual(await verifyEnvelope(envelope));
});

const inAttempt = (scenario, change) => (record) => change(attemptAt(record, scenario));
const inSchema = (values) => (record) => {
  record.surface.tools = [{ name: "t", description: "", parameters: { enum: values() } }];
};

async function envelopeWith(change) {
  const record = realRecord("ladder");
  change(record);
  return Buffer.from(await envelopeOf(record));
}

test.each([
  [
    "a list",
    inAttempt("queue", ({ evidence }) => evidence.served.push(...times(10_001, Number))),
    /attempts\[3\]\.evidence\.served: .*10000/,
  ],
  [
    "a text",
    inAttempt("generate", ({ task }) => Object.assign(task.params, { subject: "a".repeat(4_097) })),
    /attempts\[4\]\.task\.params\.subject: .*4096/,
  ],
  [
    "a dictionary",
    inAttempt("generate", ({ evidence }) => Object.assign(evidence.jobs[0].graph, times(401, Number))),
    /attempts\[4\]\.evidence\.jobs\[0\]\.graph: .*400/,
  ],
])(
  "a record past the schema's maximum of %s is refused, with the place and the limit",
  async (_name, change, message) => {
    const refusal = { code: "too_large", message: expect.stringMatching(message) };
    await expect(verifyUpload(await envelopeWith(change))).rejects.toMatchObject(refusal);
  },
);

test.each([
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
    "attempts[4] has more than 192000 bytes of graphs",
  ],
  [
    "computed texts",
    inAttempt("generate", (attempt) => fillWithJobs(attempt, 1, copiesOfLongText())),
    "graph has more than 100000 characters in its nodes' results",
  ],
  [
    "listings",
    inAttempt("models", ({ evidence }) => evidence.checkpoints.push("\ufdfa".repeat(60_000))),
    "attempts[1] has more than 1000000 characters of listings",
  ],
])(
  "a record past an upload's maximum of %s is refused, but opens where it is stored",
  async (_name, change, message) => {
    const envelope = await envelopeWith(change);
    const refusal = { code: "too_large", message: expect.stringContaining(message) };
    await expect(verifyUpload(envelope)).rejects.toMatchObject(refusal);
    expect((await verifyEnvelope(envelope)).trial.complete).toBe(true);
  },
);

function copiesOfLongText() {
  const copy = { class_type: "PrimitiveString", inputs: { value: ["4", 0] }, outputs: ["STRING"] };
  const { 1: _reader, ...graph } = doubling("", 20_000);
  return { ...graph, ...Object.fromEntries(times(4, (id) => [20 + id, copy])) };
}

test("the witness refuses a graph whose computed texts a hub would", () => {
  expect(() => checkLimits(copiesOfLongText(), () => undefined)).toThrow("at most 100000 characters of text");
});

test("a record has no more jobs than the longest suite's turns can submit", () => {
  const record = realRecord("ladder");
  const attempt = attemptAt(record, "generate");
  attempt.evidence.jobs = times(192, () => ({ ...attempt.evidence.jobs[0], graph: {} }));
  const withAttempts = (count) => ({ ...record, attempts: times(count, (id) => ({ ...attempt, scenario: `${id}` })) });
  expect(parseRecord(withAttempts(15)).attempts).toHaveLength(15);
  expect(() => parseRecord(withAttempts(16))).toThrow("at most 2880 jobs");
});

test("a later format is refused for its version, and not for its size", async () => {
  const later = { ...realRecord("ladder"), recordVersion: 99, scenarios: times(101, String) };
  await expect(verifyUpload(Buffer.from(await envelopeOf(later)))).rejects.toMatchObject({
    code: "unsupported_version",
  });
});

test("a later release may add a field to every call", async () => {
  const record = realRecord("ladder");
  for (const { transcript } of record.attempts) transcript.push(...times(200, () => ({ ...callWith(""), ms: 1 })));
  expect((await verifyUpload(Buffer.from(await envelopeOf(record)))).trial.total).toBe(20);
});

test("the runner trims a listing that an upload could not hold", async () => {
  const record = realRecord("ladder");
  const { evidence } = attemptAt(record, "models");
  evidence.checkpoints = [...evidence.checkpoints, ...times(60_000, (index) => `model-${index}.safetensors`)];
  await expect(verifyUpload(Buffer.from(await envelopeOf(record)))).rejects.toMatchObject({ code: "too_large" });
  const attempts = record.attempts.map((attempt) => fitAttempt(attempt, shareOf({}, 10)));
  expect((await verifyUpload(Buffer.from(await envelopeOf({ ...record, attempts })))).trial.total).toBe(20);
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
