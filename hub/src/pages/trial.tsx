import type { Result } from "../../../core/ranking/trial.ts";
import { fileNameOf, oneLine } from "../../../core/record/text.ts";
import * as words from "../../../core/report/words.ts";
import { RowLink } from "./attempt.tsx";
import { type Element, Facts, Joined, Name, timeText } from "./parts/basics.tsx";
import { BoardLink, UnverifiedNotice } from "./parts/cohort.tsx";
import type { Page } from "./parts/layout.tsx";
import { Term } from "./parts/term.tsx";
import { OwnerLink, STATE_TEXTS } from "./parts/trials.tsx";
import { Verdict } from "./parts/verdicts.tsx";
import type { TrialView } from "./site.ts";
import { TERMS } from "./terms.ts";
import { useVisit } from "./visit.ts";

function AttemptLine({ id, result }: { id: string; result: Result }): Element {
  return (
    <li id={fileNameOf(result.scenario)}>
      <a href={useVisit().toTrial(id, result.scenario)}>
        <Name of={result.scenario} />
      </a>
      <Verdict of={result} />
      <Name of={result.reason} />
    </li>
  );
}

function Upload({ id, upload }: Required<Pick<TrialView, "id" | "upload">>): Element {
  const { sender, source, checksVersion } = upload;
  const sources = Object.entries(source).map(([name, value]) => value && oneLine(`${name} ${value}`));
  const isVerified = sender.trust !== "imported";
  const download = (
    <>
      <a href={`/v1/submissions/${id}/envelope`}>Download the signed record</a>, and run{" "}
      <code>comfy-arena verify FILE</code>
    </>
  );
  return (
    <Facts
      of={[
        ["Sent by", <Joined parts={[<OwnerLink owner={sender} />, ...sources]} />],
        [<Term name="trust">Trust</Term>, `${sender.trust}. ${TERMS[sender.trust]}`],
        ["Scored by", isVerified && (checksVersion ? `checks version ${checksVersion}` : "an earlier release")],
        ["Check it", isVerified && download],
      ]}
    />
  );
}

function Trial(view: TrialView): Element {
  const { id, trial, state, when, upload } = view;
  const { model, cohort, conditions, usage, results } = trial;
  const build = [...words.modelFacts({ model, loadedBytes: model.loadedBytes }), words.offloadText(model)];
  const text = (value: string | null): string => oneLine(value ?? "");
  return (
    <>
      <UnverifiedNotice cohort={cohort} />
      <p class="lead">
        One <Term name="trial" />, {STATE_TEXTS[state]}.{" "}
        {results.length > 0 ? "Choose a scenario to read what happened." : "It has no attempt to show."}
      </p>
      <ul class="attempts">
        {results.map((result) => (
          <AttemptLine id={id} result={result} />
        ))}
      </ul>
      <h2>Conditions</h2>
      <Facts
        of={[
          [upload ? "Received" : "Started", timeText(when)],
          [<Term name="seed">Seed</Term>, trial.seed?.toString()],
          ["Build", text(build.filter(Boolean).join(" · "))],
          ["Sampling", text(words.samplingText(model))],
          ["Served by", text(trial.servedBy.join(", "))],
          ["Device", text(conditions.gpu)],
          ["ComfyUI", text(conditions.comfyui ?? "unversioned")],
          ["Checkpoint", text(conditions.checkpoint)],
          [<Term name="tools">Tools</Term>, text(`${cohort.surface} ${conditions.surface ?? "(unversioned)"}`)],
          ["Tokens", usage.inputTokens ? `${usage.inputTokens} in, ${usage.outputTokens ?? "unknown"} out` : ""],
          ["Cost", usage.cost ? words.money(usage.cost) : ""],
        ]}
      />
      {upload && [<h2>Where it came from</h2>, <Upload id={id} upload={upload} />]}
    </>
  );
}

export function trialPage(view: TrialView): Page {
  const { model, cohort, total, max } = view.trial;
  return {
    title: `${model.name}: ${total}/${max}`,
    summary: `One trial. ${words.cohortLabel(cohort)}.`,
    cohort,
    trail: [<BoardLink cohort={cohort} />, <RowLink {...view} />],
    follows: view.state === "playing",
    content: <Trial {...view} />,
  };
}
