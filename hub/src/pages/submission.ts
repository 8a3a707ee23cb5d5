import { html } from "hono/html";
import type { Result } from "../../../core/ranking/trial.ts";
import type { Attempt, Turn } from "../../../core/record/schema.ts";
import { figure, fileNameOf, oneLine, plural } from "../../../core/record/text.ts";
import * as words from "../../../core/render/words.ts";
import type { SubmissionView } from "../views/submissions.ts";
import { facts, type Html, modelLink, type Page, page } from "./layout.ts";
import { countedText } from "./model.ts";

const TRUST = {
  attested: "attested: GitHub vouched for the workflow that sent it",
  community: "community: a merged pull request",
  token: "token: sent by the hub's operator",
  imported: "imported from the original arena: there is no evidence to verify",
};

function turnHtml(turn: Turn): Html {
  if (turn.role === "tool") {
    const mended = turn.repairs.length > 0 ? ` (${turn.repairs.join("; ")})` : "";
    return html`<small>call to ${turn.function}${mended}</small><pre>${turn.arguments}</pre><small>${turn.ok ? "result" : "error"}</small><pre>${turn.text}</pre>`;
  }
  if (turn.role === "request") {
    const times = turn.times > 1 ? `, ${turn.times} times` : "";
    const body = turn.body ? html`<pre>${turn.body}</pre>` : "";
    return html`<small>request to ComfyUI: ${turn.method} ${turn.path}${times}</small>${body}<small>HTTP ${turn.status}</small><pre>${turn.text}</pre>`;
  }
  const reasoning =
    turn.role === "assistant" && turn.reasoning ? html`<small>reasoning</small><pre>${turn.reasoning}</pre>` : "";
  return html`${reasoning}${turn.text ? html`<small>${turn.role}</small><pre>${turn.text}</pre>` : ""}`;
}

function milestonesHtml({ milestones = [] }: Result): Html | string {
  const tags = milestones.map(
    ({ name, met }) => html`<span class="tag ${met ? "pass" : "fail"}">${met ? "✓" : "✗"} ${name}</span> `,
  );
  return tags.length > 0 ? html`<p>${tags}</p>` : "";
}

function attemptHtml(result: Result, attempt: Pick<Attempt, "transcript"> | undefined, isAgent: boolean): Html {
  const { scenario, verdict, reason, rounds, nudges, seconds, attemptedTools, refusedRoutes } = result;
  const spent = [
    !isAgent && `${plural(rounds, "round")} · ${plural(nudges, "nudge")}`,
    `${figure(seconds)} s`,
    `tools: ${attemptedTools.join(", ") || "none"}`,
    refusedRoutes && `routes that the witness refused: ${refusedRoutes.join(", ")}`,
  ];
  return html`<section id="${fileNameOf(scenario)}">
<h2>${scenario} <span class="tag ${words.shadeOf(result)}">${verdict}</span></h2>
<p>${oneLine(reason)}<small>${oneLine(spent.filter(Boolean).join(" · "))}</small></p>
${milestonesHtml(result)}
<details><summary>${attempt ? "Transcript" : "Answer"}</summary>${attempt ? attempt.transcript.map(turnHtml) : html`<pre>${result.finalAnswer}</pre>`}</details>
</section>`;
}

export function submissionPage({ stored, trial, attempts }: SubmissionView): Page {
  const { model, cohort, conditions, usage } = trial;
  const source = Object.entries(stored.source)
    .filter(([, value]) => value)
    .map(([name, value]) => `${name} ${value}`);
  return page(
    `${model.name}: ${trial.total}/${trial.max}`,
    cohort.key,
    html`<p class="muted">${oneLine(words.cohortLabel(cohort))}</p>
${facts([
  ["Model", stored.complete ? modelLink(cohort.key, { key: trial.row, model }) : oneLine(model.name)],
  [
    "Build",
    oneLine(
      [...words.modelFacts({ model, loadedBytes: model.loadedBytes }), words.offloadText(model)]
        .filter(Boolean)
        .join(" · "),
    ),
  ],
  ["Sampling", words.samplingText(model)],
  ["Served by", trial.servedBy.join(", ")],
  ["Sent by", [stored.ownerName, ...source].join(" · ")],
  ["Trust", TRUST[stored.trust]],
  ["Received", stored.receivedAt],
  ["Counted", countedText(stored)],
  ["Scored by", attempts && (stored.checksVersion ? `checks version ${stored.checksVersion}` : "an earlier release")],
  ["Seed", trial.seed?.toString()],
  ["Device", conditions.gpu],
  ["ComfyUI", conditions.comfyui ?? "unversioned"],
  ["Checkpoint", conditions.checkpoint],
  ["Tool surface", `${cohort.surface} ${conditions.surface ?? "(unversioned)"}`],
  ["Tokens", usage.inputTokens ? `${usage.inputTokens} in, ${usage.outputTokens ?? "unknown"} out` : null],
  ["Cost", words.money(usage.cost)],
  [
    "Check it",
    attempts &&
      html`<a href="/v1/submissions/${stored.id}/envelope">Download the signed record</a>, and run <code>comfy-arena verify FILE</code>`,
  ],
])}
${trial.results.map((result) =>
  attemptHtml(
    result,
    attempts?.find(({ scenario }) => scenario === result.scenario),
    model.api === "agent",
  ),
)}`,
  );
}
