import { fits } from "../../../core/ranking/quantization.ts";
import type { Row } from "../../../core/ranking/rows.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { figure, oneLine, plural } from "../../../core/record/text.ts";
import * as words from "../../../core/report/words.ts";
import { suiteLabels } from "../../../core/tasks/suites/catalog.ts";
import { ABOUT_IMPORTED } from "./catalog.ts";
import { type Element, Joined, ModelLink } from "./parts/basics.tsx";
import { BoardChoices, CARDS_GB } from "./parts/choices.tsx";
import { UnverifiedNotice } from "./parts/cohort.tsx";
import type { Page } from "./parts/layout.tsx";
import { Plot } from "./parts/plot.tsx";
import { factsText, Ranking } from "./parts/ranking.tsx";
import { Term } from "./parts/term.tsx";
import { Trials } from "./parts/trials.tsx";
import type { BoardView } from "./site.ts";
import { link, useVisit } from "./visit.ts";

const TITLE = "Can this LLM really drive ComfyUI?";
const METHOD =
  "Each model gets tools for ComfyUI, the image workflow server, and tasks such as “render this at that size”. It is " +
  "scored on what the server really did, and not on what it claims.";

function Pick({ vram, row }: { vram: number; row: Row }): Element {
  const { isHub } = useVisit();
  const basis = isHub ? words.statusText(row) : plural(row.trials, "trial");
  return (
    <li>
      <small>{`Best for ${figure(vram, 2)} GB`}</small>
      <ModelLink row={row} />
      <small>{`${words.scoreText(row)}, ${basis} · ${factsText(row)}`}</small>
    </li>
  );
}

/** The best row for the visitor's card, or for each common card at which the best one changes. */
function Picks({ best, rows }: BoardView): Element | null {
  const { vram, tier, page } = useVisit().filters;
  const cards = vram ? [vram] : CARDS_GB;
  const picks = cards.map((size) => ({ size, row: (vram || tier ? rows : best).find((row) => fits(row, size)) }));
  const steps = picks.filter(({ row }, index) => row && row !== picks[index - 1]?.row);
  if (steps.length === 0 || page > 1) return null;
  return <ul class="picks">{steps.map(({ size, row }) => row && <Pick vram={size} row={row} />)}</ul>;
}

function Legend({ rows, marked }: BoardView): Element {
  const visit = useVisit();
  const levels = [...new Set(rows.flatMap(({ trust }) => trust))].sort();
  return (
    <p class="legend">
      A cell is the mean for one <Term name="scenario" />: <i class="pass">2</i> pass, <i class="partial">1</i> partial,{" "}
      <i class="fail">0</i> fail. {rows.some(({ tied }) => tied) && "= marks equal scores. "}
      {marked.length > 0 && (
        <>
          * is a <Term name="suspect" /> scenario: <a href={visit.to("/suspects")}>see why</a>.{" "}
        </>
      )}
      Choose a score to see where its points went.{" "}
      {levels.length > 0 && (
        <>
          Each <Term name="owner" /> sent its <Term name="trial">trials</Term> as{" "}
          <Joined parts={levels.map((level) => <Term name={level} />)} by=" or " /> uploads.
        </>
      )}
    </p>
  );
}

function Pager({ hasMore }: BoardView): Element | null {
  const visit = useVisit();
  const { page } = visit.filters;
  if (page === 1 && !hasMore) return null;
  return (
    <p class="pager">
      {page > 1 && (
        <a rel="prev" href={visit.to("/", { page: page - 1 })}>
          Previous
        </a>
      )}
      <span>Page {page}</span>
      {hasMore && (
        <a rel="next" href={visit.to("/", { page: page + 1 })}>
          Next
        </a>
      )}
    </p>
  );
}

function NoRows({ best }: BoardView): Element {
  const { vram, trust } = useVisit().filters;
  if (best.length === 0 && !trust) return <p>No trial is complete yet, so nothing is ranked.</p>;
  return <p>No model matches.{vram && " One whose size was never measured, such as a hosted one, fits no card."}</p>;
}

function Board(view: BoardView): Element {
  const visit = useVisit();
  const { cohort, rows, unranked } = view;
  return (
    <>
      <p class="lead">
        {cohort.kind === "imported" ? ABOUT_IMPORTED : METHOD}{" "}
        <a href={visit.to("/suite")}>See the {plural(cohort.max / 2, "task")}</a>.
      </p>
      <BoardChoices {...view} />
      <UnverifiedNotice cohort={cohort} />
      <Picks {...view} />
      {rows.length > 0 ? [<Ranking {...view} />, <Legend {...view} />] : <NoRows {...view} />}
      <Pager {...view} />
      {unranked.length > 0 && [<h2>Trials that are not ranked</h2>, <Trials cohort={cohort} trials={unranked} named />]}
      <Plot rows={rows} />
      <p class="legend">
        This <Term name="cohort" />: {oneLine(`${words.cohortLabel(cohort)} · ${words.cohortDetail(cohort)}`)}
      </p>
    </>
  );
}

export function boardPage(view: BoardView): Page {
  const { cohort, rows } = view;
  const [top] = rows;
  const leader = top && top.rank === 1 ? ` Top score: ${top.model.name}, ${words.scoreText(top)}.` : "";
  const summary = `${words.cohortLabel(cohort)}.${leader}`;
  return { title: TITLE, summary, cohort, content: <Board {...view} /> };
}

function CohortList({ cohorts }: { cohorts: Cohort[] }): Element {
  const visit = useVisit();
  return (
    <ul>
      {cohorts.map((cohort) => (
        <li>
          <a href={visit.to("/", { cohort: cohort.key })}>{oneLine(words.cohortLabel(cohort))}</a>
          <small>{oneLine(words.cohortDetail(cohort))}</small>
        </li>
      ))}
    </ul>
  );
}

function Empty(): Element {
  const {
    isHub,
    front: { cohorts },
  } = useVisit();
  const nothing = isHub ? "No complete trial has been uploaded yet." : "This folder has no trial yet.";
  const suites = suiteLabels().map((suite) => <a href={link("/suite", { suite })}>{suite}</a>);
  return (
    <>
      <p class="lead">{METHOD}</p>
      <p>{cohorts.length === 0 ? nothing : "Only people's own suites have been uploaded so far:"}</p>
      <CohortList cohorts={cohorts} />
      <p>
        The built-in <Term name="suite">suites</Term> are <Joined parts={suites} by=", " />.
      </p>
    </>
  );
}

/** The front page where no cohort is the default. */
export function emptyPage(): Page {
  return { title: TITLE, summary: METHOD, content: <Empty /> };
}

function Cohorts({ cohorts, nextPage }: { cohorts: Cohort[]; nextPage: number | undefined }): Element {
  return (
    <>
      <p class="lead">
        Each <Term name="cohort" /> has a board of its own. Those with the most owners come first.
      </p>
      <CohortList cohorts={cohorts} />
      {nextPage && <a href={useVisit().to("/cohorts", { page: nextPage })}>More</a>}
    </>
  );
}

/** A hub's cohorts, of which a board offers only the first. */
export function cohortsPage(cohorts: Cohort[], nextPage: number | undefined): Page {
  return { title: "All boards", summary: METHOD, content: <Cohorts cohorts={cohorts} nextPage={nextPage} /> };
}
