import { GIB, HEADROOM_BYTES, quantizationOf } from "../ranking/quantization.ts";
import type { Cell, Row } from "../ranking/rows.ts";
import type { Suspect } from "../ranking/suspects.ts";
import { isOffloaded } from "../ranking/tally.ts";
import type { TooHard } from "../ranking/too-hard.ts";
import type { Cohort } from "../ranking/trial.ts";
import { usesResponses } from "../record/model-info.ts";
import type { ModelInfo } from "../record/schema.ts";
import { figure, plural } from "../record/text.ts";

// The wording that the report, the pictures and the hub's pages share. All of it is plain text.

const PLACES = {
  real: "Real ComfyUI",
  sandbox: "Sandbox (not a real ComfyUI)",
  imported: "Imported from the original arena, unverified",
};

const SCRIPTS = new Map([
  ["baseline:oracle", "has the solutions"],
  ["baseline:idle", "does nothing"],
  ["baseline:bluffer", "only guesses"],
  ["baseline:quitter", "always gives up"],
]);

export function suiteText({ suite, suiteVersion }: Cohort): string {
  return `${suite}@${suiteVersion}`;
}

/** `asText` makes the names that users choose, a surface's and a suite folder's, safe where the label is shown. */
export function cohortLabel(cohort: Cohort, asText = (name: string): string => name): string {
  const { kind } = cohort;
  const surface = asText(cohort.surface);
  if (kind === "imported") return `${PLACES[kind]} · ${surface}`;
  const suite = cohort.folder ? `suite folder ${asText(suiteText(cohort))}` : suiteText(cohort);
  return `${PLACES[kind]} · ${cohort.agent ? "agent programs, with " : ""}${surface} tools · ${suite}`;
}

export function cohortDetail({ key, limits, toolTextHash, agent }: Cohort): string {
  const rounds = agent ? "" : `${limits?.maxRounds} rounds and `;
  const parts = limits ? [`tool text ${toolTextHash}`, `${rounds}${figure(limits.timeoutMs / 1000)} s a turn`] : [];
  return [`cohort ${key}`, ...parts].join(" · ");
}

export function gigabytes(bytes: number | null): string {
  if (bytes === null) return "";
  const size = bytes / GIB;
  // What is just over a whole number does not fit where that number would, so it must not read as it.
  const isJustOver = size % 1 > 0 && size % 1 < 0.05;
  return `${isJustOver ? figure(Math.max(size, Math.floor(size) + 0.01), 2) : figure(size)} GB`;
}

export function fitText(vram: number): string {
  return `Models that fit a ${figure(vram)} GB card, with ${gigabytes(HEADROOM_BYTES)} left for ComfyUI.`;
}

export function percent(share: number | null): string {
  return share === null ? "" : `${Math.round(share * 100)}%`;
}

/** A cost is taken to be in US dollars, as OpenRouter's credits are. A small one keeps two significant digits. */
export function money(cost: number | null): string {
  if (cost === null) return "";
  const needed = cost > 0 ? 1 - Math.floor(Math.log10(cost)) : 0;
  const decimals = cost >= 1 ? 2 : Math.min(Math.max(4, needed), 20);
  const [whole, fraction = ""] = cost.toFixed(decimals).split(".");
  return `US$${whole}.${fraction.replace(/0{1,20}$/, "").padEnd(2, "0")}`;
}

export function shareText(share: number | undefined): string {
  return share === undefined ? "" : `share ${percent(share)}`;
}

export function tokensText(tokens: number | null): string {
  return tokens ? tokens.toLocaleString("en-US", { maximumSignificantDigits: 3 }) : "";
}

export function scoreText({ score, max }: Pick<Row, "score" | "max">): string {
  return `${figure(score)}/${max}`;
}

export function rangeText(interval: [number, number] | null): string {
  return interval ? `${figure(interval[0])} to ${figure(interval[1])}` : "";
}

export function rankText({ rank, tied }: Row): string {
  return rank === 0 ? "–" : `${rank}${tied ? "=" : ""}`;
}

export function statusText({ model, status, contested }: Row): string {
  // An imported result has no evidence, so nobody can reproduce or dispute it.
  if (model.api === "imported") return "unverified";
  return contested ? `${status}, contested` : status;
}

export function modelFacts({ model, loadedBytes }: Pick<Row, "model" | "loadedBytes">): string[] {
  if (model.api === "baseline") return [["scripted baseline", SCRIPTS.get(model.name)].filter(Boolean).join(" that ")];
  if (model.api === "agent") return [`agent program, ${model.provider}`];
  const host = model.api === "openai" ? model.provider : null;
  const dialect = usesResponses(model) ? "Responses API" : null;
  return [model.parameterSize, quantizationOf(model), gigabytes(loadedBytes), host, dialect].filter(
    (fact): fact is string => Boolean(fact),
  );
}

export function samplingText({ sampling }: ModelInfo): string {
  const { temperature, contextTokens, maxOutputTokens, extra } = sampling;
  return [
    temperature !== null && `temperature ${temperature}`,
    contextTokens !== null && `context ${contextTokens}`,
    maxOutputTokens !== null && `replies up to ${maxOutputTokens}`,
    Object.keys(extra).length > 0 && JSON.stringify(extra),
  ]
    .filter(Boolean)
    .join(", ");
}

export function offloadText(model: ModelInfo): string {
  if (!isOffloaded(model)) return "";
  return model.vramBytes
    ? `partial offload: ${percent(model.vramBytes / (model.loadedBytes ?? 1))} on the GPU`
    : "on the CPU alone";
}

export function repeatsText(count: number): string {
  return `${plural(count, "trial")} not counted, since only a model's first complete trial of a seed counts`;
}

export type Shade = "pass" | "partial" | "fail" | "blank";

export function shadeOf({ score }: Pick<Cell, "score">): Shade {
  if (score === null) return "blank";
  if (score > 1.5) return "pass";
  return score >= 0.5 ? "partial" : "fail";
}

export function suspectText({ helper, failed, passed, allFailed, allPassed, byRule, byRate }: Suspect): string {
  const tests = [byRule && "no passing run used it", byRate && "the rate is beyond chance"]
    .filter(Boolean)
    .join(", and ");
  const failures = `${failed} of ${plural(allFailed, "failed attempt")}`;
  const passes = `${passed} of ${allPassed} passing`;
  if (helper)
    return `a helper, chosen in place of the scenario's own tools in ${failures}, and used in ${passes}: ${tests}`;
  return `chosen in ${failures} and ${passes}: ${tests}`;
}

export function tooHardText({ passRate, models }: TooHard): string {
  return `the strongest models (${models.join(", ")}) pass most other scenarios, but this one only ${percent(passRate)} of the time`;
}
