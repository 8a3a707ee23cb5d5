import { join } from "node:path";
import { money } from "../core/report/words.ts";
import { checkSuite } from "../core/run/check-suite.ts";
import { settingsWithSuite, settingsWithSuiteAndTools } from "../core/run/choose-suite.ts";
import { describeRun } from "../core/run/dry-run.ts";
import { gateOfFailure } from "../core/run/gates.ts";
import { interruptibly } from "../core/run/interrupt.ts";
import type { Environment, Typed } from "../core/run/options.ts";
import { printProgress } from "../core/run/progress.ts";
import { resolveSettings } from "../core/run/resume.ts";
import { type Outcome, type RunOptions, runArena } from "../core/run/run.ts";
import { parseSettings, type Settings } from "../core/run/settings.ts";
import { withComfyTarget } from "../core/run/target.ts";
import { switchOf, unquote } from "../core/run/typed.ts";
import { readFolderFile, readSoundFolderFile } from "../core/store/results/folder.ts";
import { SetupError } from "../core/system/errors.ts";
import { drawTask, fieldsOf, isPictureSuite } from "../core/tasks/suite.ts";
import { examine } from "./doctor/doctor.ts";
import { sayBoards } from "./results.ts";
import type { Terminal } from "./terminal.ts";

function withProgress<T>(terminal: Terminal, work: (options: RunOptions) => Promise<T>): Promise<T> {
  return interruptibly((signal) => work({ progress: printProgress(terminal.io.stdout), signal }));
}

function sayResults(terminal: Terminal, { results, trials, spent, gate }: Outcome, out: string): void {
  sayBoards(terminal, results.boards, trials);
  if (spent.tokens > 0)
    terminal.say(`Spent: ${spent.tokens} tokens${spent.cost > 0 ? `, at a cost of ${money(spent.cost)}` : ""}.`);
  terminal.say(`Report: ${join(out, "arena-report.md")}`);
  terminal.say("`comfy-arena view`, with the same --out, shows each attempt in a browser.");
  if (gate) terminal.sayGate(gate);
}

export async function play(terminal: Terminal, settings: Settings): Promise<Outcome> {
  const onPartial = (partial: Outcome): void => sayResults(terminal, partial, settings.out);
  const outcome = await withProgress(terminal, (options) => runArena(settings, { ...options, onPartial }));
  const { shortfall } = outcome;
  sayResults(terminal, outcome, settings.out);
  if (shortfall) {
    terminal.warn(`${shortfall} Run again with --resume to finish.`);
    terminal.exitCode = 1;
  }
  return outcome;
}

export async function run(terminal: Terminal, typed: Typed, { dryRun }: { dryRun?: boolean } = {}): Promise<void> {
  const settings = await resolveSettings(typed, terminal.env);
  if (dryRun || switchOf(unquote(terminal.env.ARENA_DRY_RUN ?? "") || "false", "ARENA_DRY_RUN")) {
    for (const line of await describeRun(settings, terminal.warn)) terminal.say(line);
    return;
  }
  await play(terminal, settings).catch((error) => {
    const gate = gateOfFailure(error, settings);
    if (gate?.verdict !== "fail") throw error;
    terminal.sayGate(gate);
  });
}

export async function doctor(terminal: Terminal, typed: Typed): Promise<void> {
  const settings = await settingsWithSuiteAndTools(typed, terminal.env);
  await readFolderFile(settings.out, terminal.warn);
  if (!(await withProgress(terminal, (options) => examine(settings, options)))) terminal.exitCode = 1;
}

export async function check(terminal: Terminal, suite: string, typed: Typed): Promise<void> {
  const settings = parseSettings({ ...typed, suite }, terminal.env);
  const progress = { ...printProgress(terminal.io.stdout), say: terminal.say };
  const audits = await interruptibly((signal) => checkSuite(settings, { progress, signal }));
  if (audits.some(({ problems }) => problems.length > 0)) terminal.exitCode = 1;
}

export async function tasks(terminal: Terminal, typed: Typed, { json }: { json?: boolean }): Promise<void> {
  const settings = await settingsWithSuite(typed, terminal.env);
  const seed = settings.seed ?? (await readSoundFolderFile(settings.out, "pass --seed"))?.seed;
  if (seed === undefined) throw new SetupError(`Pass --seed: ${settings.out} has none yet.`);
  // With a checkpoint's name and no server, there is nothing to ask. A picture suite names its own.
  const needsServer = !isPictureSuite(settings.suite) && (!settings.checkpoint || typed.comfyui);
  const checkpoint = needsServer
    ? await withComfyTarget(settings, {}, async ({ server }) => server.checkpoint)
    : (settings.checkpoint ?? "");
  const drawn = settings.scenarios.map((scenario) => {
    const { prompt, followUps, params, spec } = drawTask(settings.suite, scenario, seed, checkpoint);
    const { id, band, answer } = scenario;
    const files = spec && Object.keys({ ...spec.pictures, ...spec.texts });
    return { id, band, prompt, followUps, params, files, answer: answer && fieldsOf(scenario) };
  });
  const asText = drawn
    .flatMap(({ id, band, prompt, followUps = [] }) => [
      `${id} (${band})\n${prompt}`,
      ...followUps.map((message, index) => `${id}, turn ${index + 2}\n${message}`),
    ])
    .join("\n\n");
  terminal.print(json ? JSON.stringify(drawn, null, 2) : asText);
}

export async function smokePanel(terminal: Terminal, readTyped: (env: Environment) => Typed): Promise<void> {
  const { runSmoke, smokeSettings } = await import("./panel/smoke.ts");
  const settings = smokeSettings(readTyped, terminal.env);
  const results = await withProgress(terminal, (options) => runSmoke(settings, options));
  if (results.some(({ verdict }) => verdict !== "PASS")) terminal.exitCode = 1;
}
