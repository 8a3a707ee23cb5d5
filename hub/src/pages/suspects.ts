import { html } from "hono/html";
import type { Board } from "../../../core/ranking/board.ts";
import { oneLine } from "../../../core/record/text.ts";
import { cohortLabel, suspectText, tooHardText } from "../../../core/render/words.ts";
import type { Evidenced } from "../views.ts";
import { facts, type Html, page } from "./layout.ts";

function suspectHtml(suspect: Evidenced): Html {
  const { scenario, tool, description, models, owners, transcripts } = suspect;
  return html`<section>
<h2>${scenario}: <code>${tool}</code></h2>
${facts([
  ["Evidence", suspectText(suspect)],
  ["Models", oneLine(models.join(", "))],
  ["Owners", String(owners)],
  [
    "Transcripts",
    html`${transcripts.map(({ model, url }, index) => html`${index > 0 ? ", " : ""}<a href="${url}">${oneLine(model)}</a>`)}`,
  ],
])}
${description === null ? html`<p>No such tool exists: the models made the name up.</p>` : html`<small>The tool's description</small><pre>${description}</pre>`}
</section>`;
}

export function suspectsPage(board: Board | undefined, found: Evidenced[]): Html {
  const [marked = [], weak = []] = [true, false].map((wanted) => found.filter((suspect) => suspect.marked === wanted));
  const tooHard = board?.tooHard ?? [];
  return page(
    "Suspect scenarios",
    board?.cohort.key,
    html`<p class="muted">${board ? oneLine(cohortLabel(board.cohort)) : ""}</p>
<p>When different models fail a scenario after choosing the same wrong tool, that tool's description is a likelier fault than the models.</p>
${marked.length + tooHard.length === 0 ? html`<p><b>No scenario is suspect.</b></p>` : ""}
${marked.map(suspectHtml)}
${tooHard.map((hard) => html`<section><h2>${hard.scenario}: too hard?</h2><p>Here ${oneLine(tooHardText(hard))}.</p></section>`)}
${weak.length > 0 ? html`<details><summary>Seen in failures alone, but no more often than chance allows: ${weak.length}</summary>${weak.map(suspectHtml)}</details>` : ""}`,
  );
}
