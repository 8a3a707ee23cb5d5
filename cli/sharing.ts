import { verifyEnvelope } from "../core/ranking/verify.ts";
import { RecordError } from "../core/record/errors.ts";
import { plural } from "../core/record/text.ts";
import { cohortLabel } from "../core/report/words.ts";
import { secretOf } from "../core/run/typed.ts";
import { uploadSigned, withoutBarred } from "../core/share/folder.ts";
import { Hub, operatorToken } from "../core/share/hub.ts";
import { parseSharedSuites, withholdPrivate } from "../core/share/private-suites.ts";
import { readAsUtf8 } from "../core/store/results/files.ts";
import { type Signing, signFolder } from "../core/store/results/signing.ts";
import { SetupError } from "../core/system/errors.ts";
import { CHECKS_VERSION } from "../core/tasks/score.ts";
import { warnOfUnfinished } from "./results.ts";
import type { Terminal } from "./terminal.ts";

export async function sign(terminal: Terminal, out: string): Promise<void> {
  const { signed, unsigned } = await signFolder(out, terminal.warn);
  for (const { path } of signed) terminal.say(path);
  terminal.sayLeftOut(unsigned);
  if (signed.length + unsigned.length === 0)
    throw new SetupError(`${out} has no records to sign. Run \`comfy-arena run\` first.`);
}

export async function verify(terminal: Terminal, files: string[]): Promise<void> {
  for (const file of files) {
    try {
      const { record, trial, isRescored } = await verifyEnvelope(await readAsUtf8(file));
      terminal.say(
        isRescored
          ? `${file}: intact, and its scores follow from its evidence.`
          : `${file}: intact. Only its signature was checked: its suite is retired, so the verdicts stand as recorded.`,
      );
      const score = `${trial.total}/${trial.max}${trial.complete ? "" : " (incomplete)"}`;
      terminal.say(`  ${trial.model.name}: ${score}, seed ${trial.seed}. ${cohortLabel(trial.cohort)}.`);
      if (record.manifest)
        terminal.say("  Its suite is a folder that the record does not hold, so its tasks were not drawn again.");
      if (isRescored && record.checksVersion !== CHECKS_VERSION)
        terminal.say(
          `  It was scored with checks version ${record.checksVersion}; this total is version ${CHECKS_VERSION}'s.`,
        );
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      terminal.say(`${file}: FAILED: ${error.message}`);
      terminal.exitCode = 1;
    }
  }
  if (!terminal.exitCode) terminal.say("This does not show who made it, or that their runner was honest.");
}

interface SubmitOptions {
  hub?: string;
  pr?: boolean;
  repo?: string;
  shareSuite?: string[];
  dryRun?: boolean;
  yes?: boolean;
}

const DRY_RUN = "This was a dry run: nothing was sent.";

/** Signs what is not signed yet, and gives all that may be sent. */
async function signForSubmit(terminal: Terminal, out: string, { shareSuite = [] }: SubmitOptions): Promise<Signing> {
  await warnOfUnfinished(terminal, out);
  const signing = withholdPrivate(await signFolder(out, terminal.warn), parseSharedSuites(shareSuite), "--share-suite");
  for (const line of signing.withheld) terminal.warn(line);
  if (signing.signed.length + signing.unsigned.length > 0) return signing;
  if (signing.withheld.length > 0) throw new SetupError(`${out} has only private records, so nothing was sent.`);
  throw new SetupError(`${out} has no records to submit. Run \`comfy-arena run\` first.`);
}

async function submitByPullRequest(terminal: Terminal, out: string, options: SubmitOptions): Promise<void> {
  const { disclosure, manualSteps, listCompleteTrials, openPullRequest, repoOf } = await import(
    "../core/share/pull-request.ts"
  );
  const { env } = terminal;
  const { offers, rejected } = await listCompleteTrials(await signForSubmit(terminal, out, options), terminal.warn);
  terminal.sayLeftOut(rejected);
  if (offers.length === 0) throw new SetupError(`${out} has no complete trial to submit.`);
  for (const line of disclosure(offers)) terminal.say(line);
  if (options.dryRun) return terminal.say(DRY_RUN);
  const token = secretOf(env.GITHUB_TOKEN || env.GH_TOKEN, "GITHUB_TOKEN");
  const repo = options.repo || env.ARENA_REPO?.trim();
  if (!token) {
    for (const line of manualSteps(offers, repo)) terminal.say(line);
    return;
  }
  const target = repoOf(repo);
  if (!options.yes && !(await terminal.confirm(`Publish this in a pull request to ${repo}?`)))
    return terminal.say("Nothing was sent.");
  terminal.say(await openPullRequest(offers, target, token, terminal.warn, env.GITHUB_API_URL));
}

function listUploads(terminal: Terminal, { signed, unsigned }: Signing): void {
  const going = withoutBarred(signed, terminal.warn);
  terminal.sayLeftOut(unsigned);
  terminal.say(
    `${plural(going.length, "record")} would go to the hub, where anybody can read every prompt, reply and tool result:`,
  );
  for (const { path, suiteFolder } of going)
    terminal.say(`  ${path}${suiteFolder ? ` (suite folder ${suiteFolder})` : ""}`);
  terminal.say(DRY_RUN);
}

export async function submit(terminal: Terminal, out: string, options: SubmitOptions): Promise<void> {
  if (options.pr) return submitByPullRequest(terminal, out, options);
  if (options.dryRun) return listUploads(terminal, await signForSubmit(terminal, out, options));
  const address = options.hub || terminal.env.ARENA_HUB_URL?.trim();
  if (!address) throw new SetupError("Say where to: --hub URL, or --pr.");
  const token = operatorToken(terminal.env);
  const hub = new Hub(address);
  const signing = await signForSubmit(terminal, out, options);
  const { sent, hidden, rejected, problems } = await uploadSigned(out, signing, hub, async () => token);
  for (const { path, url, isNew, remark } of sent)
    terminal.say(`${path}: ${isNew ? "stored" : "already stored"} at ${url}${remark}`);
  for (const line of hidden) terminal.warn(line);
  terminal.sayLeftOut([...rejected, ...problems]);
  terminal.say(`${plural(sent.length, "record")} on the hub.`);
}
