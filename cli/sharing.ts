import { once } from "node:events";
import { verifyEnvelope } from "../core/ranking/verify.ts";
import { RecordError } from "../core/record/errors.ts";
import { plural } from "../core/record/text.ts";
import { cohortLabel } from "../core/report/words.ts";
import { interruptibly } from "../core/run/interrupt.ts";
import type { Typed } from "../core/run/options.ts";
import { numberOf, secretOf } from "../core/run/typed.ts";
import { submitFolder } from "../core/share/folder.ts";
import { connectHub, operatorToken } from "../core/share/hub.ts";
import { readBytes } from "../core/store/results/files.ts";
import { signFolder } from "../core/store/results/signing.ts";
import { SetupError } from "../core/system/errors.ts";
import { CHECKS_VERSION } from "../core/tasks/score.ts";
import { agrees } from "./question.ts";
import { outOf } from "./results.ts";
import { say, sayLeftOut, warn } from "./terminal.ts";

export async function sign(typed: Typed): Promise<void> {
  const { signed, unsigned } = await signFolder(outOf(typed), warn);
  for (const { path } of signed) say(path);
  sayLeftOut(unsigned);
  if (signed.length + unsigned.length === 0)
    throw new SetupError(`${outOf(typed)} has no records to sign. Run \`comfy-arena run\` first.`);
}

export async function verify(files: string[]): Promise<void> {
  for (const file of files) {
    try {
      const { record, trial } = await verifyEnvelope(await readBytes(file));
      say(`${file}: intact, and its scores follow from its evidence.`);
      const score = `${trial.total}/${trial.max}${trial.complete ? "" : " (incomplete)"}`;
      say(`  ${trial.model.name}: ${score}, seed ${trial.seed}. ${cohortLabel(trial.cohort)}.`);
      if (record.manifest)
        say("  Its suite is a folder that the record does not hold, so its tasks were not drawn again.");
      if (record.checksVersion !== CHECKS_VERSION)
        say(`  It was scored with checks version ${record.checksVersion}; this total is version ${CHECKS_VERSION}'s.`);
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      say(`${file}: FAILED: ${error.message}`);
      process.exitCode = 1;
    }
  }
  if (!process.exitCode) say("This does not show who made it, or that their runner was honest.");
}

async function submitByPullRequest(out: string, options: { repo?: string; yes?: boolean }): Promise<void> {
  const { disclosure, manualSteps, offersIn, openPullRequest, repoOf } = await import("../core/share/pull-request.ts");
  const { env } = process;
  const { offers, rejected } = await offersIn(out, warn);
  sayLeftOut(rejected);
  if (offers.length === 0) throw new SetupError(`${out} has no complete trial to submit.`);
  for (const line of disclosure(offers)) say(line);
  const token = secretOf(env.GITHUB_TOKEN || env.GH_TOKEN, "GITHUB_TOKEN");
  const repo = options.repo || env.ARENA_REPO?.trim();
  if (!token) {
    for (const line of manualSteps(offers, repo)) say(line);
    return;
  }
  const target = repoOf(repo);
  if (process.stdin.isTTY && !options.yes && !(await agrees(`Publish this in a pull request to ${repo}?`)))
    return say("Nothing was sent.");
  say(await openPullRequest(offers, target, token, warn));
}

export async function submit(
  typed: Typed,
  options: { hub?: string; pr?: boolean; repo?: string; yes?: boolean },
): Promise<void> {
  const out = outOf(typed);
  if (options.pr) return submitByPullRequest(out, options);
  const address = options.hub || process.env.ARENA_HUB_URL?.trim();
  if (!address) throw new SetupError("Say where to: --hub URL, or --pr.");
  const token = operatorToken(process.env);
  const { sent, hidden, rejected, problems } = await submitFolder(out, connectHub(address), async () => token, warn);
  for (const { path, url, isNew, remark } of sent)
    say(`${path}: ${isNew ? "stored" : "already stored"} at ${url}${remark}`);
  for (const line of hidden) warn(line);
  sayLeftOut([...rejected, ...problems]);
  say(`${plural(sent.length, "record")} on the hub.`);
}

export function untilInterrupted(): Promise<unknown> {
  return interruptibly((signal) => once(signal, "abort"));
}

export async function hub(options: { port: string; host: string; db: string }): Promise<void> {
  const { startHub } = await import("../hub/src/node.ts");
  const port = numberOf(options.port, "--port", { min: 0, max: 65_535, whole: true });
  const started = await startHub({ ...options, port, env: process.env });
  const stopped = untilInterrupted();
  say(`The hub is at ${started.url}`);
  if (!process.env.ARENA_HUB_TOKEN?.trim()) warn("ARENA_HUB_TOKEN is not set, so only GitHub Actions can upload.");
  await stopped;
  await started.close();
}
