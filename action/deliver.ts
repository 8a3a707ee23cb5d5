import { resolve } from "node:path";
import { setOutput } from "@actions/core";
import type { LocalBoard } from "../core/ranking/board.ts";
import type { Gate } from "../core/ranking/gate.ts";
import type { Row } from "../core/ranking/rows.ts";
import { type Cohort, settingsKey, type Trial } from "../core/ranking/trial.ts";
import { figure } from "../core/record/text.ts";
import { badgeMarkdown } from "../core/report/embed.ts";
import { bullets, gateMarkdown, plain, section } from "../core/report/markdown.ts";
import { renderReport } from "../core/report/report.ts";
import { type Submitted, uploadSigned } from "../core/share/folder.ts";
import type { Hub } from "../core/share/hub.ts";
import { withholdPrivate } from "../core/share/private-suites.ts";
import type { Results } from "../core/store/results/reports.ts";
import { signFolder } from "../core/store/results/signing.ts";
import { logLine } from "../core/system/log.ts";
import { commentOnPullRequest, writeSummary } from "./github.ts";
import type { Inputs } from "./inputs.ts";
import { fail, progress, sayStderr, warn } from "./log.ts";
import { isJobPublic, isPrivateCohort, LEFT_OUT, withoutFindings } from "./privacy.ts";

export interface Delivery {
  out: string;
  results: Results;
  /** The trials that this step answers for. */
  trials: Trial[];
  gate: Gate | undefined;
}

export function announceGate(gate: Gate): void {
  setOutput("gate", gate.verdict);
  const line = `Gate: ${gate.verdict}. ${gate.findings.join(" ")}`;
  ({ pass: progress.say, fail, inconclusive: warn })[gate.verdict](line);
  sayStderr(gate.stderr);
}

export async function postReport(inputs: Inputs, topic: string, markdown: string, summary = markdown): Promise<void> {
  await writeSummary(summary);
  if (inputs.comment) await commentOnPullRequest(inputs.githubToken, topic, markdown);
}

/** By the row's name and settings, so that it follows its owner's next weights. Empty if the row is not theirs there. */
async function writeBadge(
  hub: Hub,
  cohort: Cohort,
  row: Row,
  trials: Trial[],
  sent: Submitted["sent"],
): Promise<string> {
  const ids = trials.filter((trial) => trial.cohort.key === cohort.key && trial.row === row.key).map(({ id }) => id);
  const owner = sent.findLast(({ id }) => ids.includes(id))?.owner;
  const settings = await settingsKey(row.model);
  return owner ? badgeMarkdown(hub.url, { model: row.model.name, owner, cohort: cohort.key, settings }) : "";
}

/** Signs and uploads, then writes the outputs, the summary and the comment. Gives what was left undone. */
export async function deliver(inputs: Inputs, { out, results, trials, gate }: Delivery): Promise<string[]> {
  const { hub } = inputs;
  const signing = withholdPrivate(await signFolder(out, warn), inputs.isShared, "`share-suite`");
  if (hub) for (const line of signing.withheld) warn(line);
  const { sent, hidden, rejected, problems }: Submitted = hub
    ? await uploadSigned(out, signing, hub, inputs.tokenFor)
    : { sent: [], hidden: [], rejected: signing.unsigned, problems: [] };
  const own = sent.filter(({ id, isNew }) => isNew || trials.some((trial) => trial.id === id));
  for (const { url, remark } of own) progress.say(`On the hub: ${url}${remark}`);
  for (const line of hidden) warn(line);
  const urls = own.map(({ url }) => url);

  const played = new Set(trials.map(({ cohort, row }) => cohort.key + row));
  const [top] = results.boards.flatMap(({ cohort, rows }) =>
    rows.filter(({ key }) => played.has(cohort.key + key)).map((row) => ({ cohort, row })),
  );
  setOutput("results-folder", resolve(out));
  setOutput("top-model", top?.row.model.name ?? "");
  setOutput("top-score", top ? figure(top.row.score, 2) : "");
  setOutput("submission-urls", JSON.stringify(urls));
  setOutput("badge-markdown", hub && top ? await writeBadge(hub, top.cohort, top.row, trials, own) : "");
  const isPrivate = ({ cohort }: { cohort: Cohort }): boolean => isPrivateCohort(cohort, inputs.isShared);
  const publicGate = gate && trials.some(isPrivate) ? withoutFindings(gate) : gate;
  const loggedGate = isJobPublic() ? publicGate : gate;
  if (loggedGate) announceGate(loggedGate);

  const unsent = [...rejected, ...problems, ...hidden].map((line) => plain(logLine(line)));
  const uploads = section(
    "## Upload",
    bullets([...unsent, ...urls.map((url, index) => `[Submission ${index + 1}](${url})`)]),
  );
  const render = (boards: LocalBoard[], shownGate: Gate | undefined): string => {
    const isWhole = boards.length === results.boards.length;
    const report = (isWhole || boards.length > 0) && renderReport(boards, { smoke: results.smoke, brief: true });
    return [shownGate && gateMarkdown(shownGate), report, !isWhole && LEFT_OUT, uploads].filter(Boolean).join("\n\n");
  };
  const forAnybody = render(
    results.boards.filter((board) => !isPrivate(board)),
    publicGate,
  );
  await postReport(inputs, "results", forAnybody, isJobPublic() ? forAnybody : render(results.boards, gate));
  return [...rejected, ...problems];
}
