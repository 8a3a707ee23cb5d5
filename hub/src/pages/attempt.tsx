import type { Result } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { figure, fileNameOf, oneLine, plural } from "../../../core/record/text.ts";
import { namesApart } from "../../../core/report/distinctions.ts";
import { money, shareText } from "../../../core/report/words.ts";
import { FAILURES_TO_STOP } from "../../../core/tasks/suites/early-stop.ts";
import { scenarioOfCohort } from "./catalog.ts";
import { type Element, Joined, ModelLink, Name, Text } from "./parts/basics.tsx";
import { BoardLink, UnverifiedNotice } from "./parts/cohort.tsx";
import { ServerSaw } from "./parts/evidence.tsx";
import type { Page } from "./parts/layout.tsx";
import { Pictures } from "./parts/pictures.tsx";
import { Term } from "./parts/term.tsx";
import { Folded, Transcript } from "./parts/transcript.tsx";
import { Conditions, ScoreStrip, Verdict } from "./parts/verdicts.tsx";
import { listScores } from "./scores.ts";
import type { AttemptView, Peer, TrialView } from "./site.ts";
import { useAnchor, useVisit } from "./visit.ts";

const NOT_REACHED = `It was not played, and scores 0: its track had stopped after ${FAILURES_TO_STOP} failures in a row.`;

/** An attempt with its trial. An imported one has its result alone, and a size that was not reached has not even that. */
export interface Attempted {
  of: TrialView;
  scenario: ScenarioId;
  result: Result | undefined;
  detail: AttemptView | undefined;
}

export function RowLink({ trial, isRanked, name = trial.model.name }: TrialView & { name?: string }): Element {
  return isRanked ? <ModelLink row={{ key: trial.row, model: { ...trial.model, name } }} /> : <Name of={name} />;
}

export function TrialLink({ id, trial: { seed } }: TrialView): Element {
  return <a href={useVisit().toTrial(id)}>{seed === null ? "its trial" : `seed ${seed}`}</a>;
}

function Spent({ of, result, detail }: Attempted & { result: Result }): Element {
  const { inputTokens = null, outputTokens = null, cost = null } = detail?.attempt.usage ?? {};
  const inLoop = of.trial.model.api !== "agent";
  const parts = [
    shareText(result.share),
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
        <Verdict of={result} /> <Name of={result?.reason ?? NOT_REACHED} />
        {result && <Spent {...attempted} result={result} />}
        {result?.stderr && <Text of={result.stderr} />}
      </div>
      {result?.milestones && <Conditions of={result.milestones} />}
    </>
  );
}

export function Task({ attempt: { task } }: AttemptView): Element {
  const { prompt, followUps = [] } = task;
  return (
    <>
      <Text of={prompt} />
      {followUps.map((message, index) => (
        <Folded label={`Turn ${index + 2}`} text={message} />
      ))}
    </>
  );
}

/** What the model did, and what came of it on the server. */
export function Activity({ result, detail }: Attempted): Element {
  if (!detail) return <>{result && [<h2>Its answer</h2>, <Text of={result.finalAnswer} />]}</>;
  return (
    <>
      <h2 id={useAnchor("transcript")}>Transcript</h2>
      <Transcript turns={detail.attempt.transcript} />
      <h2 id={useAnchor("server")}>What the server saw</h2>
      <ServerSaw evidence={detail.attempt.evidence} />
    </>
  );
}

function Peers({ of, scenario, peers }: Attempted & { peers: Peer[] }): Element {
  const visit = useVisit();
  const nameOf = namesApart([of, ...peers].map(({ trial }) => ({ key: trial.row, model: trial.model })));
  const item = ({ trial: { id, row, model }, result }: Peer): Element => (
    <li>
      <a href={visit.to("/side-by-side", { cohort: undefined, a: of.id, b: id, scenario: fileNameOf(scenario) })}>
        <Name of={nameOf({ key: row, model })} /> <Verdict of={result} />
      </a>
    </li>
  );
  return (
    <>
      <h3>
        See it side by side with another model's attempt at this task and <Term name="seed" />
      </h3>
      <ul class="peers">{peers.map(item)}</ul>
    </>
  );
}

function Attempt({ attempted, peers }: { attempted: Attempted; peers: Peer[] }): Element {
  const visit = useVisit();
  const { of, scenario, detail } = attempted;
  const { cohort } = of.trial;
  return (
    <>
      <UnverifiedNotice cohort={cohort} />
      <Outcome {...attempted} />
      <p class="muted">
        {scenarioOfCohort(cohort, scenario)?.passes} <a href={visit.toScenario(scenario)}>How other models fare</a>
        {detail && [" · ", <a href="#transcript">Transcript</a>, " · ", <a href="#server">What the server saw</a>]}
      </p>
      {peers.length > 0 && <Peers {...attempted} peers={peers} />}
      {detail && [<Pictures {...detail} />, <h2>The task</h2>, <Task {...detail} />]}
      <Activity {...attempted} />
      <h2>The attempts of this trial</h2>
      <ScoreStrip {...of} scenarios={cohort.scenarios} scores={listScores(of.trial)} named />
    </>
  );
}

export function describeOutcome({ of, result }: Attempted): string {
  return `${of.trial.model.name}: ${result?.verdict ?? "not reached"}`;
}

export function attemptPage(attempted: Attempted, peers: Peer[]): Page {
  const { of, scenario, result } = attempted;
  const { cohort } = of.trial;
  const title = scenarioOfCohort(cohort, scenario)?.title ?? scenario;
  return {
    title: title === scenario ? title : `${scenario}: ${title}`,
    summary: oneLine(`${describeOutcome(attempted)}. ${result?.reason ?? NOT_REACHED}`),
    cohort,
    trail: [<BoardLink cohort={cohort} />, <RowLink {...of} />, <TrialLink {...of} />],
    content: <Attempt attempted={attempted} peers={peers} />,
  };
}
