import { fits } from "../../../core/ranking/quantization.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { figure, oneLine, plural } from "../../../core/record/text.ts";
import { distinctions } from "../../../core/report/distinctions.ts";
import { horizonText } from "../../../core/report/horizon-words.ts";
import * as words from "../../../core/report/words.ts";
import { suiteLabels } from "../../../core/tasks/suites/catalog.ts";
import { type Element, Joined, ModelLink, Pager, PastTheEnd, Search, timeText } from "./parts/basics.tsx";
import { BoardChoices, CARDS_GB, SortChoice } from "./parts/choices.tsx";
import { UnverifiedNotice } from "./parts/cohort.tsx";
import { ChartLegend } from "./parts/horizon.tsx";
import { Page } from "./parts/layout.tsx";
import { Plot } from "./parts/plot.tsx";
import { factsText, Ranking } from "./parts/ranking.tsx";
import { Term } from "./parts/term.tsx";
import { Trials } from "./parts/trials.tsx";
import type { BoardView } from "./site.ts";
import { link, useVisit } from "./visit.ts";

const TITLE = "Can this LLM really drive ComfyUI?";
const METHOD = "Models drive ComfyUI, the image workflow server, and are scored on what the server really did.";

function Pick({ vram, row, facts }: { vram: number; row: Row; facts: string }): Element {
  const basis = [
    row.horizon && `horizon ${horizonText(row.horizon)}`,
    words.scoreText(row),
    plural(row.trials, "trial"),
    useVisit().isHub && words.statusText(row),
  ];
  return (
    <li>
      <small>{`Best for ${figure(vram, 2)} GB`}</small>
      <ModelLink row={row} />
      <small>{basis.filter(Boolean).join(", ")}</small>
      <small>{facts}</small>
    </li>
  );
}

/** The best row for the visitor's card, or for each common card at which the best one changes. */
function Picks({ best, rows }: BoardView): Element | null {
  const { vram, tier, page, q, sort = "score" } = useVisit().filters;
  const isFiltered = Boolean(vram || tier);
  if (page > 1 || q || (isFiltered && sort !== "score")) return null;
  const apart = distinctions([...rows, ...best]);
  const cards = vram ? [vram] : CARDS_GB;
  const picks = cards.map((size) => ({ size, row: (isFiltered ? rows : best).find((row) => fits(row, size)) }));
  const steps = picks.filter(({ row }, index) => row !== picks[index - 1]?.row);
  return (
    <ul class="picks">
      {steps.map(({ size, row }) => row && <Pick vram={size} row={row} facts={factsText(row, apart)} />)}
    </ul>
  );
}

function Memory(view: BoardView): Element | null {
  if (view.rows.every(({ loadedBytes }) => loadedBytes === null)) return null;
  return (
    <>
      <h2>Score against memory</h2>
      <div class="memory">
        <Picks {...view} />
        <Plot {...view} />
      </div>
    </>
  );
}

function CellLegend(): Element {
  return (
    <>
      A cell is the mean for one <Term name="scenario" />: <i class="pass">2</i> pass, <i class="partial">1</i> partial,{" "}
      <i class="fail">0</i> fail.{" "}
    </>
  );
}

function Legend({ rows, marked }: BoardView): Element {
  const visit = useVisit();
  const levels = [...new Set(rows.flatMap(({ trust }) => trust))].sort();
  return (
    <p class="legend">
      {rows[0]?.horizon ? <ChartLegend /> : <CellLegend />}
      {rows.some(({ tied }) => tied) && "= marks equal scores. "}
      {marked.length > 0 && (
        <>
          * is a <Term name="suspect" /> scenario: <a href={visit.to("/suspects")}>see why</a>.{" "}
        </>
      )}
      {rows.some(({ rank }) => rank === 0) && (
        <>
          – is a <Term name="scripted baseline" />, which has no rank.{" "}
        </>
      )}
      Choose a score to see where its points went, or a cell for its attempts.{" "}
      {levels.length > 0 && (
        <>
          Each <Term name="owner" /> sent its <Term name="trial">trials</Term> as{" "}
          <Joined parts={levels.map((level) => <Term name={level} />)} by=" or " /> uploads.
        </>
      )}
    </p>
  );
}

function NoRows({ cohort, best }: BoardView): Element {
  const { vram, trust, page } = useVisit().filters;
  if (page > 1) return <PastTheEnd />;
  if (best.length === 0 && !trust) return <p>No trial is complete yet, so nothing is ranked.</p>;
  return (
    <p>
      No model matches. {vram && "One whose size was never measured, such as a hosted one, fits no card. "}
      <a href={link("/", { cohort: cohort.key })}>Show all</a>
    </p>
  );
}

export function BoardPage(view: BoardView): Element {
  const visit = useVisit();
  const { cohort, rows, best, hasMore, unranked, changedAt } = view;
  const top = rows.find(({ rank }) => rank === 1);
  const leader = top ? ` Top score: ${top.model.name}, ${words.scoreText(top)}.` : "";
  return (
    <Page title={TITLE} summary={`${words.cohortLabel(cohort)}.${leader}`}>
      {cohort.kind !== "imported" && (
        <p class="lead">
          {METHOD} <a href={visit.to("/suite")}>See the {plural(cohort.max / 2, "task")}</a>.
        </p>
      )}
      <BoardChoices {...view} />
      <UnverifiedNotice />
      {(best.length > 0 || !visit.isHub) && (
        <div class="toolbar">
          <Search label="A model's name" />
          <SortChoice {...view} />
          {changedAt && <small>Last changed {timeText(changedAt)}</small>}
        </div>
      )}
      {rows.length > 0 ? (
        [<Ranking {...view} />, <Legend {...view} />, <Pager hasMore={hasMore} />]
      ) : (
        <NoRows {...view} />
      )}
      {unranked.length > 0 && [<h2>Trials that are not ranked</h2>, <Trials trials={unranked} named />]}
      <Memory {...view} />
      <p class="legend">
        This <Term name="cohort" />: {oneLine(`${words.cohortLabel(cohort)} · ${words.cohortDetail(cohort)}`)}
      </p>
    </Page>
  );
}

function CohortList({ cohorts }: { cohorts: Cohort[] }): Element {
  return (
    <ul>
      {cohorts.map((cohort) => (
        <li>
          <a href={link("/", { cohort: cohort.key })}>{oneLine(words.cohortLabel(cohort))}</a>
          <small>{oneLine(words.cohortDetail(cohort))}</small>
        </li>
      ))}
    </ul>
  );
}

/** The front page where no cohort is the default. */
export function EmptyPage(): Element {
  const { isHub, front } = useVisit();
  const nothing = isHub ? "No complete trial has been uploaded yet." : "This folder has no trial yet.";
  const suites = suiteLabels().map((suite) => <a href={link("/suite", { suite })}>{suite}</a>);
  return (
    <Page title={TITLE} summary={METHOD}>
      <p class="lead">{METHOD}</p>
      <p>{front.cohorts.length === 0 ? nothing : "Only people's own suites have been uploaded so far:"}</p>
      <CohortList cohorts={front.cohorts} />
      <p>
        The built-in <Term name="suite">suites</Term> are <Joined parts={suites} by=", " />.
      </p>
    </Page>
  );
}

/** A hub's cohorts, of which a board offers only the first. */
export function CohortsPage({ cohorts, hasMore }: { cohorts: Cohort[]; hasMore: boolean }): Element {
  return (
    <Page title="All boards" summary={METHOD}>
      <p class="lead">
        Each <Term name="cohort" /> has a board of its own. Those with the most owners come first.
      </p>
      <CohortList cohorts={cohorts} />
      <Pager hasMore={hasMore} />
    </Page>
  );
}
