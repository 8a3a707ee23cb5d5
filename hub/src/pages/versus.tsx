import type { Child } from "hono/jsx";
import type { Row } from "../../../core/ranking/rows.ts";
import { groupBy } from "../../../core/ranking/stats.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { measureGap, type Played, type Versus, versus } from "../../../core/ranking/versus.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { figure, oneLine } from "../../../core/record/text.ts";
import { distinctions, namesApart } from "../../../core/report/distinctions.ts";
import { versusText } from "../../../core/report/versus-words.ts";
import { scoreText, shadeOf } from "../../../core/report/words.ts";
import type { Filters } from "../views/filters.ts";
import { type Element, HiddenFields, ModelLink, Name, Table } from "./parts/basics.tsx";
import { CohortChoices } from "./parts/choices.tsx";
import { Filtered, UnverifiedNotice } from "./parts/cohort.tsx";
import { Page } from "./parts/layout.tsx";
import { factsText, RowSelect } from "./parts/ranking.tsx";
import { Term } from "./parts/term.tsx";
import { Evidence } from "./parts/verdicts.tsx";
import { getPoints } from "./scores.ts";
import type { Site, TrialLine } from "./site.ts";
import { useVisit } from "./visit.ts";

interface Side {
  row: Row;
  trials: TrialLine[];
}

interface VersusView {
  cohort: Cohort | undefined;
  /** Those to choose from. */
  rows: Row[];
  a?: Side;
  b?: Side;
}

interface Match {
  cohort: Cohort;
  a: Side;
  b: Side;
  result: Versus;
}

export async function loadVersus(site: Site, filters: Filters): Promise<VersusView> {
  const cohort = await site.cohort(filters);
  if (!cohort) return { cohort, rows: [] };
  const loadSide = async (model: string | undefined): Promise<Side | undefined> => {
    if (!model) return undefined;
    const row = await site.row(cohort, { ...filters, model });
    return { row, trials: await site.counted(cohort, row, filters) };
  };
  const [{ rows }, a, b] = await Promise.all([site.board(cohort, filters), loadSide(filters.a), loadSide(filters.b)]);
  return { cohort, rows, a, b };
}

function buildMatch({ cohort, a, b }: VersusView): Match | undefined {
  if (!cohort || !a || !b || a.row.key === b.row.key) return undefined;
  const playedOf = ({ seed, total, scores }: TrialLine): Played => ({
    seed,
    total,
    scores: new Map(cohort.scenarios.map((id) => [id, getPoints(scores, id) ?? 0])),
  });
  return { cohort, a, b, result: versus(a.trials.map(playedOf), b.trials.map(playedOf), cohort) };
}

function Chooser({ rows, a, b }: VersusView): Element {
  const first = a?.row ?? rows.find((row) => row.key !== b?.row.key);
  const second = b?.row ?? rows.find((row) => row.key !== first?.key);
  if (!first || !second) return <p>It takes two ranked models to compare.</p>;
  return (
    <form class="chooser" action="/versus" autocomplete="off">
      <HiddenFields of={useVisit().carried} />
      <RowSelect label="Model A" name="a" rows={rows} chosen={first} />
      <RowSelect label="Model B" name="b" rows={rows} chosen={second} />
      <button type="submit">Compare</button>
    </form>
  );
}

function Contenders({ a, b }: Match): Element {
  const apart = distinctions([a.row, b.row]);
  return (
    <ul class="figures">
      {[a.row, b.row].map((row, index) => (
        <li>
          {index === 0 ? "A: " : "B: "}
          <ModelLink row={row} />
          <small>{factsText(row, apart)}</small>
          <b>{scoreText(row)}</b>
          <Evidence row={row} />
        </li>
      ))}
    </ul>
  );
}

function Outcome({ cohort, a, b, result }: Match): Element {
  const visit = useVisit();
  const gap = measureGap(a, b);
  const [verdict, advice] = versusText(gap, result, "A", "B");
  const total = ({ trials }: Side, seed: number, score: number): Child => (
    <a href={visit.toTrial(trials.find((trial) => trial.seed === seed)?.id ?? "")}>{figure(score)}</a>
  );
  const rows = result.bySeed.map((pair) => [
    String(pair.seed),
    total(a, pair.seed, pair.a),
    total(b, pair.seed, pair.b),
    figure(pair.a - pair.b),
  ]);
  const isPart = [a, b].some(({ row, trials }) => trials.length < row.trials);
  return (
    <>
      <p class="outcome">
        {verdict}
        {cohort.kind !== "imported" && (
          <small>
            {advice} One <Term name="seed" /> gives both the same tasks, which takes luck out of a comparison.
            {isPart && gap.seeds > 0 && " Only the newest trials are compared."}
          </small>
        )}
      </p>
      {rows.length > 0 && (
        <details>
          <summary>The totals on each shared seed</summary>
          <Table headings={["Seed", "A", "B", "A less B"]} rows={rows} />
        </details>
      )}
    </>
  );
}

/** Two trials to read side by side: on a seed where they differ, else on one that both played, else the newest. */
function pickTrialPair({ a, b, result }: Match, id: ScenarioId): [TrialLine, TrialLine] | undefined {
  const points = ({ scores }: TrialLine): number | null => getPoints(scores, id);
  const seed = result.scenarios.find(({ scenario }) => scenario === id)?.seeds[0] ?? result.bySeed[0]?.seed;
  const [ofA = [], ofB = []] = [a, b].map(({ trials }) =>
    trials.filter((trial) => points(trial) !== null && (seed === undefined || trial.seed === seed)),
  );
  // Several owners may have played the seed. One trial with each score is enough to find two that differ.
  const oneOfEach = (trials: TrialLine[]): TrialLine[] =>
    groupBy(trials, (trial) => String(points(trial))).map(([first]) => first);
  const pairs = oneOfEach(ofA).flatMap((one) => oneOfEach(ofB).map((other): [TrialLine, TrialLine] => [one, other]));
  return pairs.find(([one, other]) => points(one) !== points(other)) ?? pairs[0];
}

function Scenarios(match: Match): Element {
  const visit = useVisit();
  const { cohort, a, b, result } = match;
  const isPaired = result.seeds > 0;
  const meansOf = (id: ScenarioId, place: number): (number | null)[] => {
    if (!isPaired) return [a, b].map(({ row }) => row.cells[place]?.score ?? null);
    const differing = result.scenarios.find(({ scenario }) => scenario === id);
    return differing ? [differing.a, differing.b] : [];
  };
  const all = cohort.scenarios.map((id, place) => ({ id, means: meansOf(id, place) }));
  const differing = all.filter(({ means }) => (isPaired ? means.length > 0 : means[0] !== means[1]));
  const gap = ({ means: [first, second] }: (typeof all)[number]): number => Math.abs((first ?? 0) - (second ?? 0));
  const toPair = (id: ScenarioId, text: Child): Child => {
    const pair = pickTrialPair(match, id);
    return pair ? <a href={visit.toSideBySide(pair[0].id, pair[1].id, id)}>{text}</a> : text;
  };
  const rows = differing
    .toSorted((x, y) => gap(y) - gap(x))
    .map(({ id, means }) => [
      <Name of={id} />,
      ...means.map((score) => <i class={shadeOf({ score })}>{score === null ? "" : figure(score)}</i>),
      toPair(id, "side by side"),
    ]);
  const same = all.filter((item) => !differing.includes(item));
  return (
    <>
      <h2>Scenarios that differ</h2>
      <p class="muted">The mean of 2, over {isPaired ? "the seeds that both played" : "all the trials of each"}.</p>
      {rows.length > 0 ? <Table headings={["Scenario", "A", "B", "Attempts"]} rows={rows} /> : <p>None does.</p>}
      {same.length > 0 && (
        <p>The same in: {same.flatMap(({ id }, index) => [index > 0 && ", ", toPair(id, oneLine(id))])}.</p>
      )}
    </>
  );
}

export function VersusPage(view: VersusView): Element {
  const { cohort, a, b } = view;
  const match = buildMatch(view);
  const rows = match ? [match.a.row, match.b.row] : [];
  const title = rows.map(namesApart(rows)).join(" against ") || "Compare two models";
  const summary = rows.map(scoreText).join(" against ") || "Two models, seed by seed and task by task.";
  return (
    <Page title={title} summary={summary}>
      {cohort ? (
        [<CohortChoices cohort={cohort} />, <UnverifiedNotice />, <Filtered />, <Chooser {...view} />]
      ) : (
        <p>No model is ranked yet.</p>
      )}
      {a && b && !match && <p>Choose two different models.</p>}
      {match && [<Contenders {...match} />, <Outcome {...match} />, <Scenarios {...match} />]}
    </Page>
  );
}
