import { jsonBytes } from "../../core/record/fit.ts";
import type { Attempt, RunRecord } from "../../core/record/schema.ts";
import { pick, type Random, seededRandom } from "../../core/tasks/random.ts";
import type { Attack } from "./attacks.ts";
import { fillWithJobs, promptsOf, tangled } from "./graphs.ts";
import { FULL_PAYLOAD, KINDS, realRecord, runOf, sealed, sealedText, times } from "./records.ts";

// Seeded changes to real records. A seed makes the same choices at every scale, so its growth can be measured.

/** What the readers of answers look for, and what Unicode makes hard. */
export const PIECES = [
  ...[" ", "\n", "\t", ",", ".", ":", ";", "-", "_", "/", "\\", "(", ")", "|", "*", "'", '"', "=", "~", "<", ">", "["],
  ...["{", "}", "]", '{"', '":', '{"a":', "\\u0061", "\\text{", "<think>", "</think>", "|-|\n", "| free |", "\r"],
  ...["0", "1", "000", "1,", "1.", "e9", " gb", "g", "free ", "vram", "of ", " or ", " and ", "total", "x10^", "cpu"],
  ...["running", "pending: ", "a", "a ", "a-", ".png", ".safetensors", "comfyui-", "not ", "because ", "first ", "it "],
  ...[
    "\ufdfa",
    "\u0301",
    "\u0316",
    "\u33af",
    "\u2423",
    "\u00a0",
    "\u2026",
    "\u0130",
    "\ud83d",
    "\u{1d400}",
    "界",
    "rtx 4",
  ],
];
const ODD_VALUES = [null, -1, 0.5, 1e308, "", "a", true, [], {}, [[]], { 1000: 0 }, { role: "tool" }, ["1", 0]];
/** Each of these is, or is near, one of the maxima. */
const SIZES = [4, 16, 24, 32, 64, 200, 400, 1_000, 2_000, 4_000, 10_000, 16_000, 30_000, 400_000, 3_000_000];

interface Draw {
  random: Random;
  scale: number;
  /** The bytes that one change may add. */
  room: number;
}

function phrase(random: Random, most: number): string {
  return times(1 + random() * most, () => pick(random, PIECES)).join("");
}

/** One or two long runs among a few other pieces, which is what makes a pattern backtrack. */
function hostileText(random: Random, length: number): string {
  const runs = pick(random, [1, 2]);
  const parts = times(runs, () => phrase(random, 3) + runOf(phrase(random, 3), length / runs - 90));
  return (parts.join("") + phrase(random, 2)).slice(0, length);
}

type Holder = Record<string, unknown>;

/** Every place in a record, grouped so that a field is as likely to be drawn however many items have it. */
function placesIn(record: RunRecord): [Holder, string][][] {
  const groups = new Map<string, [Holder, string][]>();
  const visit = (holder: Holder, name: string): void => {
    const isKeyed = Array.isArray(holder) || /\.(graph|inputs|descriptions|families|params)$/.test(name);
    for (const key of Object.keys(holder)) {
      const path = `${name}.${isKeyed ? "*" : key}`;
      if (!groups.has(path)) groups.set(path, []);
      groups.get(path)?.push([holder, key]);
      const value = holder[key];
      if (typeof value === "object" && value !== null && key !== "parameters") visit(value as Holder, path);
    }
  };
  visit(record, "");
  return [...groups.values()];
}

/** `value` at a greater size: a longer text, or more entries like its own. */
function grown(value: unknown, { random, scale, room }: Draw): unknown {
  const size = pick(random, SIZES);
  if (typeof value === "string") return hostileText(random, scale * Math.min(size, room / 6));
  if (typeof value !== "object" || value === null) return pick(random, ODD_VALUES);
  const own = Object.values(value);
  const model = own.length > 0 && random() < 0.85 ? pick(random, own) : pick(random, ODD_VALUES);
  const suffix = phrase(random, 2);
  const count = scale * Math.min(size, room / (jsonBytes([model, suffix]) + 10));
  const entries = times(count, (index) => (typeof model === "string" ? `${index}${suffix}` : model));
  return Array.isArray(value) ? entries : { ...value, ...entries };
}

function hostileAnswer(attempt: Attempt, { random, scale }: Draw): void {
  const text = hostileText(random, scale * 15_000);
  const own = attempt.finalAnswer.slice(-500);
  const inField = (): string => own.replace(/":\s*"/, (opening) => opening + JSON.stringify(text).slice(1, -1));
  const reply = pick(random, [() => own + text, () => text + own, inField])().slice(0, 16_000);
  attempt.finalAnswer = reply;
  for (const turn of attempt.turns ?? []) turn.reply = reply;
}

function hostileJobs(attempt: Attempt, { random, scale }: Draw): void {
  const graph = attempt.evidence.jobs.at(-1)?.graph;
  if (graph) fillWithJobs(attempt, 24 * scale, tangled(graph, promptsOf(attempt), random));
}

function hostileListings({ evidence, transcript }: Attempt, { random, scale, room }: Draw): void {
  const [before, after] = [phrase(random, 2), phrase(random, 2)];
  const count = scale * Math.min(2_000, room / 200);
  const names = times(count, (index) => before + runOf(after, index % 40) + (index % 3 ? index : ""));
  evidence.checkpoints = [...evidence.checkpoints, ...names];
  for (const search of evidence.searches) search.packs = names.map((name) => ({ id: name, name }));
  const result = hostileText(random, (scale * room) / 12);
  for (const turn of transcript.filter(({ role }) => role === "tool").slice(0, 1)) turn.text = result;
}

/** The hostile envelope of a seed. `payload` is about the most bytes that its record may take. */
export function fuzzed(seed: number, payload = FULL_PAYLOAD): Attack {
  return async (scale) => {
    const random = seededRandom(seed);
    const record = realRecord(pick(random, [...KINDS, "ladder@1", "ladder@1"]));
    const places = placesIn(record);
    const room = payload / 3;
    for (const change of [hostileAnswer, hostileJobs, hostileListings].filter(() => random() < 0.45)) {
      for (const attempt of record.attempts) change(attempt, { random, scale, room: room / record.attempts.length });
    }
    for (let changes = pick(random, [0, 0, 1, 2]); changes > 0; changes--) {
      const [holder, key] = pick(random, pick(random, places));
      holder[key] = grown(holder[key], { random, scale, room });
    }
    if (random() < 0.9) return sealed(record);

    const [place, text] = [random(), hostileText(random, (scale * room) / 6)];
    const spoil = (json: string): string => json.slice(0, place * json.length) + text + json.slice(place * json.length);
    return random() < 0.5 ? sealedText(record, spoil) : spoil(await sealed(record));
  };
}
