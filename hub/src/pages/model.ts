import { html } from "hono/html";
import { finerSiblings } from "../../../core/ranking/quantization.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import { figure, oneLine, plural } from "../../../core/record/text.ts";
import { badgeMarkdown } from "../../../core/render/embed.ts";
import * as words from "../../../core/render/words.ts";
import type { Stored } from "../store/read.ts";
import { type ModelView, TRIALS_A_PAGE } from "../views/models.ts";
import { againstFiner, cardText } from "./board.ts";
import { facts, type Html, link, modelLink, type Page, page, snippet, table } from "./layout.ts";

export function countedText({ counted, complete }: Stored): string {
  return counted ? "yes" : complete ? "no: this owner's seed has already counted" : "no: incomplete";
}

function milestonesHtml({ milestones }: Row): Html | string {
  const lines = milestones.map(({ name, met, attempts, share }) => [
    name,
    `${met} of ${attempts}`,
    words.percent(share),
  ]);
  return lines.length > 0
    ? html`<h2>Milestones</h2>${table(["Condition", "Attempts that met it", "Mean of the owners"], lines)}`
    : "";
}

function ownersHtml({ cohort, owners }: ModelView): Html {
  return table(
    ["Owner", "Calls it", "Mean", "Trials", "On new seeds", "Loaded"],
    owners.map((own) => [
      html`<a href="${link("/model", { cohort: cohort.key, model: own.name, owner: own.owner })}">${own.ownerName}</a>`,
      oneLine(own.name),
      words.scoreText(own),
      String(own.trials),
      String(own.freshTrials),
      words.gigabytes(own.loadedBytes),
    ]),
  );
}

function badgeHtml({ cohort, row, pinned }: ModelView, origin: string): Html {
  const address = { cohort: cohort.key, model: pinned?.row.model.name ?? row.key, owner: pinned?.owner.key };
  const about = pinned
    ? `This badge shows ${pinned.owner.name}'s own trials of their newest weights with this name. Nobody else's upload changes it.`
    : "This badge shows the row, which any owner can add to. For one that is an owner's alone, follow their name above.";
  return html`<p>${about}</p>
<p><img alt="This model's badge" src="${link("/badge.svg", address)}"></p>
${snippet("Markdown", badgeMarkdown(origin, address))}`;
}

export function modelPage(view: ModelView, origin: string): Page {
  const { row, kin, finest, cohort, trials, pinned } = view;
  const siblings = finerSiblings([...kin, ...finest]);
  const oldest = trials.length === TRIALS_A_PAGE ? trials.at(-1) : undefined;
  return page(
    row.model.name,
    cohort.key,
    html`<p class="muted">${oneLine(words.cohortLabel(cohort))}</p>
${facts([
  [
    "Score",
    `${words.scoreText(row)}, rank ${words.rankText(row)}${row.interval ? ` (95% interval ${words.rangeText(row.interval)})` : ""}`,
  ],
  [
    `By ${pinned?.owner.name} alone`,
    pinned && `${words.scoreText(pinned.row)} in ${plural(pinned.row.trials, "trial")}`,
  ],
  [
    "Evidence",
    `${words.statusText(row)}: ${plural(row.owners, "owner")}, ${plural(row.trials, "trial")}, ${row.trust.join(", ")}`,
  ],
  ["Best trial", String(row.best)],
  ["pass^3", words.percent(row.passCubed)],
  ["Model", oneLine([...words.modelFacts(row), cardText(row)].filter(Boolean).join(" · "))],
  ["Sampling", words.samplingText(row.model)],
  [
    "A trial takes",
    row.rounds > 0 && `${figure(row.rounds)} rounds, ${figure(row.nudges)} nudges, ${figure(row.seconds)} s`,
  ],
  ["Tokens a trial", row.tokens ? figure(row.tokens, 0) : null],
  ["Cost a trial", words.money(row.cost) || "unknown"],
  [
    "Out of time",
    row.timeouts > 0 &&
      `${plural(row.timeouts, "attempt")}${row.offloaded ? "; some trials did not run wholly on the GPU" : ""}`,
  ],
])}
<h2>Quantizations and settings</h2>
${table(
  ["Model", "Quantization", "Loaded", "Score", "Trials", "Compared"],
  kin.map((other) => [
    modelLink(cohort.key, other),
    other.model.quantization ?? "",
    words.gigabytes(other.loadedBytes),
    words.scoreText(other),
    String(other.trials),
    againstFiner(other, siblings),
  ]),
)}
<h2>Scenarios</h2>
${table(
  ["Scenario", "Mean of 2", "Passed", "pass^3"],
  row.cells.map((cell) => [
    cell.scenario,
    cell.score === null ? "" : html`<span class="tag ${words.shadeOf(cell)}">${figure(cell.score)}</span>`,
    `${cell.passes} of ${cell.attempts}`,
    words.percent(cell.passCubed),
  ]),
)}
${milestonesHtml(row)}
<h2>Owners</h2>
${ownersHtml(view)}
<h2>Trials</h2>
${table(
  ["Received", "Total", "Owner", "Trust", "Seed", "Device", "Cost", "Counted"],
  trials.map((trial) => [
    html`<a href="/submissions/${trial.id}">${trial.receivedAt.slice(0, 16).replace("T", " ")}</a>`,
    `${trial.brief.total}/${trial.brief.max}`,
    trial.ownerName,
    trial.trust,
    String(trial.brief.seed ?? ""),
    oneLine(trial.brief.conditions.gpu ?? ""),
    words.money(trial.brief.usage.cost),
    countedText(trial),
  ]),
)}
${oldest ? html`<p><a href="${link("/model", { cohort: cohort.key, model: row.key, before: oldest.seq })}">Older trials</a></p>` : ""}
<h2>Badge</h2>
${badgeHtml(view, origin)}`,
  );
}
