import { plural } from "../../record/text.ts";
import { money } from "../../report/words.ts";
import { labelOf } from "../../tasks/suite.ts";
import type { Settings } from "../settings.ts";
import type { Ahead } from "./ahead.ts";
import type { Forecast, ModelForecast } from "./dry-run.ts";
import { attemptsWithin, isScripted, type Total, timeOf, tokensOf, totalOf } from "./totals.ts";
import { countText, durationText, roughText } from "./words.ts";

function attemptsOf(models: ModelForecast[]): Ahead[] {
  return models.flatMap(({ trials }) => trials.flat());
}

function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** `bound` follows "The limits allow" in a sentence. */
function totalLine(label: string, { told, untold }: Total, amount: string, bound?: string): string {
  if (untold === 0) return `${label}: about ${amount}.`;
  if (told === 0) return `${label}: no earlier trial tells.${bound ? ` The limits allow ${bound}.` : ""}`;
  const rest = `No earlier trial tells of the other ${untold}${bound ? `, for which the limits allow ${bound}` : ""}.`;
  return `${label}: about ${amount} for ${plural(told, "attempt")}. ${rest}`;
}

function totalLines(models: ModelForecast[], concurrency: number): string[] {
  const time = timeOf(models, concurrency);
  if (time.told + time.untold === 0) return [];
  const tokens = tokensOf(models);
  const mostWritten = tokens.bound === undefined ? undefined : `at most ${countText(tokens.bound)} written`;
  const billed = models.filter(({ conditions }) => conditions.model.api !== "ollama");
  const cost = totalOf(billed, "cost");
  return [
    totalLine("Time", time, durationText(time.amount), `at most ${durationText(time.bound ?? 0, Math.ceil)}`),
    totalLine("Tokens", tokens, roughText(Math.round(tokens.amount)), mostWritten),
    ...(cost.told + cost.untold > 0 ? [totalLine("Cost", cost, money(cost.amount))] : []),
  ];
}

function sourceLines({ history, trials }: ModelForecast): string[] {
  const scenarios = new Set(trials.flat().flatMap(({ scenario, isOffered }) => (isOffered ? [scenario] : [])));
  const used = history.efforts.filter(({ scenario }) => scenarios.has(scenario));
  if (used.length === 0) return [];
  const unlike = history.differences.length > 0 ? `, played with ${history.differences.join(" and ")}` : "";
  const late = used.filter(({ cause }) => cause === "time_limit").length;
  const cutShort = late > 0 ? ` ${late} ran out of time (--scenario-timeout-ms).` : "";
  return [`This goes by ${plural(used.length, "earlier attempt")}${unlike}.${cutShort}`];
}

function modelLines(model: ModelForecast, concurrency: number): string[] {
  const { name } = model.conditions.model;
  if (model.trials.length === 0) return [`${name}: nothing is left to play.`];
  const count = `${name}: ${plural(attemptsOf([model]).length, "attempt")} in ${plural(model.trials.length, "trial")}.`;
  if (isScripted(model)) return [`${count} It is a script, so it spends no tokens and has no time of its own.`];
  return [count, ...indented([...totalLines([model], concurrency), ...sourceLines(model)])];
}

function notOfferedLines(attempts: Ahead[]): string[] {
  const skipped = attempts.filter(({ isOffered }) => !isOffered);
  if (skipped.length === 0) return [];
  const scenarios = [...new Set(skipped.map(({ scenario }) => scenario))].join(", ");
  return [`${skipped.length} of them would end at once as NOT_OFFERED, and cost nothing: ${scenarios}.`];
}

function capLines(models: ModelForecast[], what: "tokens" | "cost", cap: number | undefined): string[] {
  if (cap === undefined) return [];
  const flag = `--max-${what} ${cap}`;
  const within = attemptsWithin(models, what, cap);
  if (within === "all") return [`${flag} should be enough.`];
  if (within === undefined) return [`${flag} may stop the run early: earlier trials do not tell.`];
  return [`${flag} would stop the run after about ${plural(within, "attempt")}, and leave the rest for --resume.`];
}

function coverageLine(models: ModelForecast[]): string {
  const jobs = totalOf(models, "jobs");
  const isTold = jobs.untold === 0 && jobs.amount >= 1;
  const renders = isTold ? `ComfyUI's renders (about ${plural(Math.round(jobs.amount), "job")})` : "ComfyUI's renders";
  return `These times are the models' own. ${renders}, tool calls, loading and retries come on top.`;
}

/** What `run --dry-run` prints. */
export function forecastLines({ where, models }: Forecast, settings: Settings): string[] {
  const { suite, concurrency, maxTokens, maxCost } = settings;
  const attempts = attemptsOf(models);
  const tools = models[0]?.conditions.surface.name;
  const lines = [
    `The run would play ${plural(attempts.length, "attempt")} of ${labelOf(suite)} on ${where}, with the ${tools} tools.`,
    ...notOfferedLines(attempts),
    "",
    ...models.flatMap((model) => modelLines(model, concurrency)),
  ];
  const timed = models.filter((model) => !isScripted(model) && attemptsOf([model]).some(({ isOffered }) => isOffered));
  if (timed.length > 1) lines.push("In all:", ...indented(totalLines(timed, concurrency)));
  lines.push("");
  if (timed.length > 0)
    lines.push(coverageLine(models), ...capLines(models, "tokens", maxTokens), ...capLines(models, "cost", maxCost));
  return [...lines, "This was a dry run: nothing was played or written."];
}
