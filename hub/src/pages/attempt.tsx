import { groupBy } from "../../../core/ranking/stats.ts";
import type { Cohort, Result, Trial } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { figure, plural } from "../../../core/record/text.ts";
import { namesApart } from "../../../core/report/distinctions.ts";
import { money, shareText } from "../../../core/report/words.ts";
import { FAILURES_TO_STOP } from "../../../core/tasks/suites/early-stop.ts";
import { notFound } from "../problem.ts";
import { describeCohort, titleText } from "./catalog.ts";
import { type Element, Joined, ModelLink, Name, Text } from "./parts/basics.tsx";
import { UnverifiedNotice } from "./parts/cohort.tsx";
import { ServerSaw } from "./parts/evidence.tsx";
import { Page } from "./parts/layout.tsx";
import { Pictures } from "./parts/pictures.tsx";
import { Term } from "./parts/term.tsx";
import { Folded, Transcript } from "./parts/transcript.tsx";
import { Conditions, ScoreStrip, Verdict } from "./parts/verdicts.tsx";
import type { AttemptView, Site, TrialView } from "./site.ts";
import { findScenario, useAnchor, useVisit } from "./visit.ts";

const NOT_REACHED = `It was not played, and scores 0: its track had stopped after ${FAILURES_TO_STOP} failures in a row.`;

/** An attempt with its trial. An imported one has its result alone, and a size that was not reached has not even that. */
export interface Attempted {
  cohort: Cohort;
  of: TrialView;
  scenario: ScenarioId;
  result: Result | undefined;
  detail: AttemptView | undefined;
}

export async function loadAttempted(site: Site, trial = "", name?: string): Promise<Attempted> {
  const of = await site.trial(trial);
  const { results, unreached = [] } = of.trial;
  const played = results.map((result) => ({ id: result.scenario, result }));
  const found = findScenario([...played, ...unreached.map((id) => ({ id, result: undefined }))], name);
  if (!found) throw notFound("attempt in this trial");
  const { id: scenario, result } = found;
  return { cohort: of.cohort, of, scenario, result, detail: result && (await site.attempt(of, scenario)) };
}

export function RowLink({ row, model, isRanked, name = model.name }: TrialView & { name?: string }): Element {
  return isRanked ? <ModelLink row={{ key: row, model: { ...model, name } }} /> : <Name of={name} />;
}

export function TrialLink({ id, seed }: TrialView): Element {
  return <a href={useVisit().toTrial(id)}>{seed === null ? "its trial" : `seed ${seed}`}</a>;
}

function Spent({ of, result, detail }: Attempted & { result: Result }): Element {
  const { inputTokens = null, outputTokens = null, cost = null } = detail?.attempt.usage ?? {};
  const inLoop = of.model.api !== "agent";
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

/** Each other row's attempt at the task: the one that counts, else its newest with a score, else its newest. */
function Peers({ of, scenario }: Attempted): Element | null {
  const visit = useVisit();
  const findResult = ({ results }: Trial): Result | undefined => results.find((item) => item.scenario === scenario);
  const tried = of.peers.filter((trial) => findResult(trial) || trial.unreached?.includes(scenario));
  const peers = groupBy(tried, ({ row }) => row).flatMap(
    (own) =>
      own.find(({ complete }) => complete) ??
      own.findLast((trial) => findResult(trial)?.score !== null) ??
      own.slice(-1),
  );
  if (peers.length === 0) return null;
  const nameOf = namesApart([of, ...peers].map(({ row, model }) => ({ key: row, model })));
  const item = (trial: Trial): Element => (
    <li>
      <a href={visit.toSideBySide(of.id, trial.id, scenario)}>
        <Name of={nameOf({ key: trial.row, model: trial.model })} /> <Verdict of={findResult(trial)} />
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

export function AttemptPage(attempted: Attempted): Element {
  const visit = useVisit();
  const { cohort, of, scenario, result, detail } = attempted;
  const described = describeCohort(cohort).scenarios.find(({ id }) => id === scenario);
  const summary = `${describeOutcome(attempted)}. ${result?.reason ?? NOT_REACHED}`;
  return (
    <Page
      title={titleText(scenario, described?.title)}
      summary={summary}
      trail={[<RowLink {...of} />, <TrialLink {...of} />]}
    >
      <UnverifiedNotice />
      <Outcome {...attempted} />
      <p class="muted">
        {described?.passes} <a href={visit.toScenario(scenario)}>How other models fare</a>
        {detail && [" · ", <a href="#transcript">Transcript</a>, " · ", <a href="#server">What the server saw</a>]}
      </p>
      <Peers {...attempted} />
      {detail && [<Pictures {...detail} />, <h2>The task</h2>, <Task {...detail} />]}
      <Activity {...attempted} />
      <h2>The attempts of this trial</h2>
      <ScoreStrip {...of} named />
    </Page>
  );
}

export function describeOutcome({ of, result }: Attempted): string {
  return `${of.model.name}: ${result?.verdict ?? "not reached"}`;
}
