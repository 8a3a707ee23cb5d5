import { html } from "hono/html";
import type { TooHard } from "../../../core/ranking/too-hard.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { oneLine } from "../../../core/record/text.ts";
import { cohortLabel, suspectText, tooHardText } from "../../../core/render/words.ts";
import type { Evidenced, Findings, Theirs } from "../views/suspects.ts";
import { facts, type Html, type Page, page } from "./layout.ts";

function suspectHtml(suspect: Evidenced & Partial<Theirs>): Html {
  const { scenario, tool, description, models, owners, ownerName, transcripts } = suspect;
  return html`<section>
<h2>${scenario}: <code>${tool}</code></h2>
${facts([
  ["Evidence", suspectText(suspect)],
  ["Models", oneLine(models.join(", "))],
  ownerName === undefined ? ["Owners", String(owners)] : ["Seen by", ownerName],
  [
    "Transcripts",
    html`${transcripts.map(({ model, url }, index) => html`${index > 0 ? ", " : ""}<a href="${url}">${oneLine(model)}</a>`)}`,
  ],
])}
${description === null ? html`<p>No such tool exists: the models made the name up.</p>` : html`<small>The tool's description</small><pre>${description}</pre>`}
</section>`;
}

function tooHardHtml(hard: TooHard & Partial<Theirs>): Html {
  return html`<section><h2>${hard.scenario}: too hard?</h2><p>Here ${oneLine(tooHardText(hard))}.</p>${facts([["Seen by", hard.ownerName]])}</section>`;
}

function oneOwnerHtml({ suspects, tooHard }: Findings["oneOwner"]): Html | string {
  if (suspects.length + tooHard.length === 0) return "";
  return html`<h2>Seen by one owner</h2>
<p>Each of these rests on one owner's uploads, so it marks no scenario until another owner sees it too.</p>
${suspects.map(suspectHtml)}
${tooHard.map(tooHardHtml)}`;
}

export function suspectsPage(cohort: Cohort | undefined, { suspects, tooHard, oneOwner }: Findings): Page {
  const [marked = [], weak = []] = [true, false].map((wanted) =>
    suspects.filter((suspect) => suspect.marked === wanted),
  );
  return page(
    "Suspect scenarios",
    cohort?.key,
    html`<p class="muted">${cohort ? oneLine(cohortLabel(cohort)) : ""}</p>
<p>When different models fail a scenario after choosing the same wrong tool, for two or more owners, that tool's description is a likelier fault than the models.</p>
${marked.length + tooHard.length === 0 ? html`<p><b>No scenario is suspect.</b></p>` : ""}
${marked.map(suspectHtml)}
${tooHard.map(tooHardHtml)}
${weak.length > 0 ? html`<details><summary>Seen in failures alone, but no more often than chance allows: ${weak.length}</summary>${weak.map(suspectHtml)}</details>` : ""}
${oneOwnerHtml(oneOwner)}`,
  );
}
