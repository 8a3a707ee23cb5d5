import type { ScenarioId } from "../../../core/record/schema.ts";
import { fileNameOf, oneLine } from "../../../core/record/text.ts";
import * as words from "../../../core/report/words.ts";
import { RowLink } from "./attempt.tsx";
import { type Element, Facts, Joined, Name, timeText } from "./parts/basics.tsx";
import { UnverifiedNotice } from "./parts/cohort.tsx";
import { Page } from "./parts/layout.tsx";
import { Term } from "./parts/term.tsx";
import { HowToFinish, Left, OwnerLink, resultText } from "./parts/trials.tsx";
import { Verdict } from "./parts/verdicts.tsx";
import type { TrialView } from "./site.ts";
import { STATE_TEXTS, TERMS } from "./terms.ts";
import { useVisit } from "./visit.ts";

function AttemptLine({ id, trial, scenario }: TrialView & { scenario: ScenarioId }): Element {
  const result = trial.results.find((item) => item.scenario === scenario);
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

function Upload({ id, sender, upload }: TrialView): Element | null {
  if (!sender || !upload) return null;
  const { source, checksVersion } = upload;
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

export function TrialPage(view: TrialView): Element {
  const { trial, state, when, upload } = view;
  const { model, cohort, conditions, usage, results, unreached = [] } = trial;
  const scenarios = [...results.map(({ scenario }) => scenario), ...unreached];
  if (unreached.length > 0) scenarios.sort((a, b) => cohort.scenarios.indexOf(a) - cohort.scenarios.indexOf(b));
  const build = [...words.modelFacts({ model, loadedBytes: model.loadedBytes }), words.offloadText(model)];
  const text = (value: string | null): string => oneLine(value ?? "");
  const summary = `One trial. ${words.cohortLabel(cohort)}.`;
  return (
    <Page title={`${model.name}: ${resultText(view)}`} summary={summary} trail={[<RowLink {...view} />]}>
      <UnverifiedNotice />
      <p class="lead">
        One <Term name="trial" />, {STATE_TEXTS[state]}.{" "}
        {results.length > 0 ? "Choose a scenario to read what happened." : "It has no attempt to show."}
      </p>
      <Left of={view} />
      <HowToFinish trials={[view]} />
      <ul class="attempts">
        {scenarios.map((scenario) => (
          <AttemptLine {...view} scenario={scenario} />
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
      {upload && [<h2>Where it came from</h2>, <Upload {...view} />]}
    </Page>
  );
}
