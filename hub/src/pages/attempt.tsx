import type { Result } from "../../../core/ranking/trial.ts";
import { figure, oneLine, plural } from "../../../core/record/text.ts";
import { money } from "../../../core/report/words.ts";
import { scenarioOfCohort } from "./catalog.ts";
import { type Element, Joined, ModelLink, Name, Text } from "./parts/basics.tsx";
import { BoardLink, UnverifiedNotice } from "./parts/cohort.tsx";
import { ServerSaw } from "./parts/evidence.tsx";
import type { Page } from "./parts/layout.tsx";
import { Pictures } from "./parts/pictures.tsx";
import { Term } from "./parts/term.tsx";
import { Transcript } from "./parts/transcript.tsx";
import { Conditions, ScoreStrip, Verdict } from "./parts/verdicts.tsx";
import { listScores } from "./scores.ts";
import type { AttemptView, TrialView } from "./site.ts";
import { useAnchor, useVisit } from "./visit.ts";

/** An attempt with its trial. An imported one has its result alone. */
export interface Attempted {
  of: TrialView;
  result: Result;
  detail: AttemptView | undefined;
}

export function RowLink({ trial, isRanked }: TrialView): Element {
  return isRanked ? <ModelLink row={{ key: trial.row, model: trial.model }} /> : <Name of={trial.model.name} />;
}

export function TrialLink({ id, trial: { seed } }: TrialView): Element {
  return <a href={useVisit().toTrial(id)}>{seed === null ? "its trial" : `seed ${seed}`}</a>;
}

function Spent({ of, result, detail }: Attempted): Element {
  const { inputTokens = null, outputTokens = null, cost = null } = detail?.attempt.usage ?? {};
  const inLoop = of.trial.model.api !== "agent";
  const parts = [
    inLoop && <Term name="round">{plural(result.rounds, "round")}</Term>,
    inLoop && <Term name="nudge">{plural(result.nudges, "nudge")}</Term>,
    `${figure(result.seconds)} s`,
    inputTokens ? `${inputTokens} tokens in, ${outputTokens ?? "an unknown number"} out` : "",
    cost ? money(cost) : "",
  ];
  return (
    <small>
      <Joined parts={parts} />
    </small>
  );
}

/** The verdict, and the conditions behind it. */
export function Outcome(attempted: Attempted): Element {
  const { result } = attempted;
  return (
    <>
      <div class="outcome">
        <Verdict of={result} /> <Name of={result.reason} />
        <Spent {...attempted} />
        {result.stderr && <Text of={result.stderr} />}
      </div>
      {result.milestones && <Conditions of={result.milestones} />}
    </>
  );
}

export function Task({ attempt: { task } }: AttemptView): Element {
  const { prompt, followUps = [] } = task;
  return (
    <>
      <Text of={prompt} />
      {followUps.map((message, index) => (
        <details>
          <summary>Turn {index + 2}</summary>
          <Text of={message} />
        </details>
      ))}
    </>
  );
}

/** What the model did, and what came of it on the server. */
export function Activity({ result, detail }: Attempted): Element {
  if (!detail) return <>{[<h2>Its answer</h2>, <Text of={result.finalAnswer} />]}</>;
  return (
    <>
      <h2 id={useAnchor("transcript")}>Transcript</h2>
      <Transcript turns={detail.attempt.transcript} />
      <h2 id={useAnchor("server")}>What the server saw</h2>
      <ServerSaw evidence={detail.attempt.evidence} />
    </>
  );
}

function Attempt(attempted: Attempted): Element {
  const visit = useVisit();
  const { of, result, detail } = attempted;
  const { cohort } = of.trial;
  const scenario = scenarioOfCohort(cohort, result.scenario);
  return (
    <>
      <UnverifiedNotice cohort={cohort} />
      <Outcome {...attempted} />
      <p class="muted">
        {scenario?.passes} <a href={visit.toScenario(result.scenario)}>How other models fare</a>
        {detail && [" · ", <a href="#transcript">Transcript</a>, " · ", <a href="#server">What the server saw</a>]}
      </p>
      {detail && [<Pictures {...detail} />, <h2>The task</h2>, <Task {...detail} />]}
      <Activity {...attempted} />
      <h2>The attempts of this trial</h2>
      <ScoreStrip id={of.id} scenarios={cohort.scenarios} scores={listScores(of.trial)} named />
    </>
  );
}

export function attemptPage(attempted: Attempted): Page {
  const { of, result } = attempted;
  const { cohort, model } = of.trial;
  const title = scenarioOfCohort(cohort, result.scenario)?.title ?? result.scenario;
  return {
    title: title === result.scenario ? title : `${result.scenario}: ${title}`,
    summary: oneLine(`${model.name}, ${result.verdict}: ${result.reason}`),
    cohort,
    trail: [<BoardLink cohort={cohort} />, <RowLink {...of} />, <TrialLink {...of} />],
    content: <Attempt {...attempted} />,
  };
}
