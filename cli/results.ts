import { join } from "node:path";
import { incomparability, type LocalBoard } from "../core/ranking/board.ts";
import type { Trial } from "../core/ranking/trial.ts";
import { RecordError } from "../core/record/errors.ts";
import { plural } from "../core/record/text.ts";
import { horizonLine } from "../core/report/horizon-words.ts";
import { cohortLabel, modelFacts, rankText, repeatsText, scoreText } from "../core/report/words.ts";
import { earlierTrials, gateOf } from "../core/run/gates.ts";
import { Hub, operatorToken } from "../core/share/hub.ts";
import { readAsUtf8 } from "../core/store/results/files.ts";
import { importOriginal, REPORT_FILE } from "../core/store/results/imports.ts";
import { journalHeads } from "../core/store/results/journal.ts";
import { mergeFolders } from "../core/store/results/merge.ts";
import { describeDamagedRecords, requireFolder } from "../core/store/results/records.ts";
import { readTrials, rebuildReports } from "../core/store/results/reports.ts";
import { SetupError } from "../core/system/errors.ts";
import type { Terminal } from "./terminal.ts";

const MAX_INCOMPLETE = 10;

/** For a command that reads only records. */
export async function warnOfUnfinished(terminal: Terminal, out: string): Promise<void> {
  const open = (await journalHeads(out, terminal.warn)).length;
  if (open > 0)
    terminal.warn(
      `The journal has ${plural(open, "unfinished trial")}, whose attempts are left out. ` +
        "If no run is under way, `run --resume` finishes the work.",
    );
}

/** A folder's trials, for a command that has nothing to do without any. */
export async function requireTrials(terminal: Terminal, out: string): Promise<Trial[]> {
  requireFolder(out);
  await warnOfUnfinished(terminal, out);
  const trials = await readTrials(out, terminal.warn);
  if (trials.length === 0) throw new SetupError(`${out} has no records. Run \`comfy-arena run\` first, or pass --out.`);
  return trials;
}

/** With `own`, only the boards that those trials are on. */
export function sayBoards(terminal: Terminal, all: LocalBoard[], own?: Trial[]): void {
  const boards = all.filter(({ cohort }) => own?.some((trial) => trial.cohort.key === cohort.key) ?? true);
  for (const { cohort, rows, trials, repeats } of boards) {
    terminal.say();
    terminal.say(cohortLabel(cohort));
    for (const row of rows) {
      const facts = [horizonLine(row), ...modelFacts(row), plural(row.trials, "trial")].filter(Boolean).join(", ");
      terminal.say(`  ${rankText(row)} ${row.model.name}: ${scoreText(row)} (${facts})`);
    }
    for (const { model, total, max, results } of trials.filter(({ complete }) => !complete).slice(-MAX_INCOMPLETE)) {
      const played = `${results.filter(({ score }) => score !== null).length} of ${plural(cohort.max / 2, "task")}`;
      terminal.say(`  - ${model.name}: ${total}/${max} (incomplete, so not ranked): ${played} played`);
    }
    if (repeats.length > 0) terminal.say(`  ${repeatsText(repeats.length)}.`);
  }
  terminal.say();
  const doubts = incomparability(boards);
  if (doubts.length > 0) terminal.say(`Not directly comparable: ${doubts.join(", and ")}.`);
}

export async function report(terminal: Terminal, out: string): Promise<void> {
  requireFolder(out);
  sayBoards(terminal, (await rebuildReports(out, terminal.warn)).boards);
  await warnOfUnfinished(terminal, out);
  terminal.say(`Report: ${join(out, REPORT_FILE)}`);
}

export async function graphic(terminal: Terminal, out: string, { cohort }: { cohort?: string }): Promise<void> {
  requireFolder(out);
  await rebuildReports(out, terminal.warn, cohort);
  for (const theme of ["light", "dark"]) terminal.say(join(out, `leaderboard-${theme}.svg`));
}

export async function merge(terminal: Terminal, folders: string[], out: string): Promise<void> {
  terminal.say(`Merged ${plural(await mergeFolders(out, folders, terminal.warn), "folder")}.`);
  await report(terminal, out);
}

export async function compare(terminal: Terminal, earlier: string, out: string): Promise<void> {
  requireFolder(out);
  const gate = gateOf({
    minScore: undefined,
    before: (await earlierTrials({ compare: earlier }, terminal.warn)) ?? [],
    trials: await readTrials(out, terminal.warn),
    planned: await journalHeads(out, terminal.warn),
    doubts: await describeDamagedRecords(out),
  });
  if (gate) terminal.sayGate(gate);
}

export async function importFile(
  terminal: Terminal,
  file: string,
  out: string,
  { hub }: { hub?: string },
): Promise<void> {
  try {
    const bytes = await readAsUtf8(file);
    if (hub) {
      const { added, url } = await new Hub(hub).importOriginal(bytes, operatorToken(terminal.env));
      return terminal.say(`Imported ${plural(added, "new run")}, unverified: ${url}`);
    }
    const { trials } = await importOriginal(out, bytes);
    sayBoards(terminal, (await rebuildReports(out, terminal.warn)).boards, trials);
    terminal.say(`Imported ${plural(trials.length, "run")}. Report: ${join(out, REPORT_FILE)}`);
  } catch (error) {
    throw error instanceof RecordError ? new SetupError(`Cannot import ${file}: ${error.message}.`) : error;
  }
}
