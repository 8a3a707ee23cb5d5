import type { Result } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { fileNameOf, oneLine } from "../../../core/record/text.ts";
import * as words from "../../../core/report/words.ts";
import { RowLink } from "./attempt.tsx";
import { type Element, Facts, Joined, Name, timeText } from "./parts/basics.tsx";
import { BoardLink, UnverifiedNotice } from "./parts/cohort.tsx";
import type { Page } from "./parts/layout.tsx";
import { Term } from "./parts/term.tsx";
import { type Course, HowToFinish, isComplete, Left, OwnerLink, progressText, STATE_TEXTS } from "./parts/trials.tsx";
import { Verdict } from "./parts/verdicts.tsx";
import { listScores } from "./scores.ts";
import type { TrialView } from "./site.ts";
import { TERMS } from "./terms.ts";
import { useVisit } from "./visit.ts";

function AttemptLine({ id, scenario, result }: { id: string; scenario: ScenarioId; result?: Result }): Element {
  return (
    <li id={fileNameOf(scenario)}>
      <a href={useVisit().toTrial(id, scenario)}>
        <Name of={scenario} />
      </a>
      <Verdict of={result} />
      {result && <Name of={[words.shareText(result.share), result.reason].filter(Boolean).join(" · ")} />}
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

function courseOf({ trial, state, gaps }: TrialView): Course {
  return { state, gaps, total: trial.total, scores: listScores(trial) };
}

function Trial(view: TrialView): Element {
  const { id, trial, state, when, upload } = view;
  const { model, cohort, conditions, usage, results, unreached = [] } = trial;
  const lines = [
    ...results.map((result) => ({ scenario: result.scenario, result })),
    ...unreached.map((scenario) => ({ scenario })),
  ];
  if (unreached.length > 0)
    lines.sort((a, b) => cohort.scenarios.indexOf(a.scenario) - cohort.scenarios.indexOf(b.scenario));
  const build = [...words.modelFacts({ model, loadedBytes: model.loadedBytes }), words.offloadText(model)];
  const text = (value: string | null): string => oneLine(value ?? "");
  return (
    <>
      <UnverifiedNotice cohort={cohort} />
      <p class="lead">
        One <Term name="trial" />, {STATE_TEXTS[state]}.{" "}
        {results.length > 0 ? "Choose a scenario to read what happened." : "It has no attempt to show."}
      </p>
      <Left of={courseOf(view)} />
      <HowToFinish trials={[view]} />
      <ul class="attempts">
        {lines.map((line) => (
          <AttemptLine id={id} {...line} />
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
    title: `${model.name}: ${isComplete(view) ? `${total}/${max}` : progressText(courseOf(view))}`,
    summary: `One trial. ${words.cohortLabel(cohort)}.`,
    cohort,
    trail: [<BoardLink cohort={cohort} />, <RowLink {...view} />],
    content: <Trial {...view} />,
  };
}
