import { join } from "node:path";
import { incomparability, type LocalBoard } from "../core/ranking/board.ts";
import { compareTrials } from "../core/ranking/compare.ts";
import type { Trial } from "../core/ranking/trial.ts";
import { RecordError } from "../core/record/errors.ts";
import { plural } from "../core/record/text.ts";
import { cohortLabel, modelFacts, rankText, repeatsText, scoreText } from "../core/report/words.ts";
import { earlierTrials } from "../core/run/gates.ts";
import type { Typed } from "../core/run/options.ts";
import { parseBaseSettings } from "../core/run/settings.ts";
import { connectHub, operatorToken } from "../core/share/hub.ts";
import { readBytes } from "../core/store/results/files.ts";
import { importOriginal, REPORT_FILE } from "../core/store/results/imports.ts";
import { journalHeads } from "../core/store/results/journal.ts";
import { mergeFolders } from "../core/store/results/merge.ts";
import { publish, readTrials } from "../core/store/results/publish.ts";
import { requireFolder } from "../core/store/results/records.ts";
import { SetupError } from "../core/system/errors.ts";
import { say, sayGate, warn } from "./terminal.ts";

const MAX_INCOMPLETE = 10;

export function outOf(typed: Typed): string {
  return parseBaseSettings(typed, {}).out;
}

/** A folder's trials, for a command that has nothing to do without any. */
export async function requireTrials(out: string): Promise<Trial[]> {
  requireFolder(out);
  const trials = await readTrials(out, warn);
  if (trials.length === 0) throw new SetupError(`${out} has no records. Run \`comfy-arena run\` first, or pass --out.`);
  return trials;
}

export function sayBoards(boards: LocalBoard[]): void {
  for (const { cohort, rows, trials, repeats } of boards) {
    say();
    say(cohortLabel(cohort));
    for (const row of rows) {
      const facts = [...modelFacts(row), plural(row.trials, "trial")].join(", ");
      say(`  ${rankText(row)} ${row.model.name}: ${scoreText(row)} (${facts})`);
    }
    for (const { model, total, max } of trials.filter(({ complete }) => !complete).slice(-MAX_INCOMPLETE)) {
      say(`  - ${model.name}: ${total}/${max} (incomplete, so not ranked)`);
    }
    if (repeats.length > 0) say(`  ${repeatsText(repeats.length)}.`);
  }
  say();
  const doubts = incomparability(boards);
  if (doubts.length > 0) say(`Not directly comparable: ${doubts.join(", and ")}.`);
}

export async function report(typed: Typed): Promise<void> {
  const out = outOf(typed);
  requireFolder(out);
  sayBoards((await publish(out, warn)).boards);
  const open = (await journalHeads(out, warn)).length;
  if (open > 0)
    warn(
      `The journal has ${plural(open, "unfinished trial")}. If no run is under way, \`run --resume\` finishes the work.`,
    );
  say(`Report: ${join(out, REPORT_FILE)}`);
}

export async function graphic(typed: Typed, { cohort }: { cohort?: string }): Promise<void> {
  const out = outOf(typed);
  requireFolder(out);
  await publish(out, warn, cohort);
  for (const theme of ["light", "dark"]) say(join(out, `leaderboard-${theme}.svg`));
}

export async function merge(folders: string[], typed: Typed): Promise<void> {
  say(`Merged ${plural(await mergeFolders(outOf(typed), folders, warn), "folder")}.`);
  await report(typed);
}

export async function compare(earlier: string, typed: Typed): Promise<void> {
  const out = outOf(typed);
  requireFolder(out);
  sayGate(compareTrials((await earlierTrials({ compare: earlier }, warn)) ?? [], await readTrials(out, warn)));
}

export async function importFile(file: string, typed: Typed, { hub }: { hub?: string }): Promise<void> {
  try {
    const bytes = await readBytes(file);
    if (hub) {
      const { added, url } = await connectHub(hub).importOriginal(bytes, operatorToken(process.env));
      return say(`Imported ${plural(added, "new run")}, unverified: ${url}`);
    }
    const out = outOf(typed);
    const { trials } = await importOriginal(out, bytes);
    const { boards } = await publish(out, warn);
    sayBoards(boards.filter(({ cohort }) => trials.some((trial) => trial.cohort.key === cohort.key)));
    say(`Imported ${plural(trials.length, "run")}. Report: ${join(out, REPORT_FILE)}`);
  } catch (error) {
    throw error instanceof RecordError ? new SetupError(`Cannot import ${file}: ${error.message}.`) : error;
  }
}
