import type { Child } from "hono/jsx";
import { quantizationOf } from "../../../core/ranking/quantization.ts";
import { figure, oneLine, plural } from "../../../core/record/text.ts";
import { distinctions, namesApart } from "../../../core/report/distinctions.ts";
import { horizonRangeText, horizonText } from "../../../core/report/horizon-words.ts";
import * as words from "../../../core/report/words.ts";
import { Badge } from "./parts/badge.tsx";
import { type Element, Facts, ModelLink, Name, Table } from "./parts/basics.tsx";
import { Filtered, UnverifiedNotice } from "./parts/cohort.tsx";
import { Failures, Milestones } from "./parts/failures.tsx";
import { Tracks } from "./parts/horizon.tsx";
import { Page } from "./parts/layout.tsx";
import { Against, cardText, costText, factsText } from "./parts/ranking.tsx";
import { Term } from "./parts/term.tsx";
import { OwnerLink, Trials } from "./parts/trials.tsx";
import { Evidence } from "./parts/verdicts.tsx";
import type { ModelView } from "./site.ts";
import { useVisit } from "./visit.ts";

function Figure({ label, value, note }: { label: Child; value: Child; note?: string }): Element {
  return (
    <li>
      <small>{label}</small>
      <b>{value}</b>
      {note && <small>{note}</small>}
    </li>
  );
}

function Figures({ row }: ModelView): Element {
  const { tier, vram } = useVisit().filters;
  const { horizon } = row;
  const range = row.interval ? `95%: ${words.rangeText(row.interval)}` : "an interval takes 3 trials";
  const rank =
    row.rank === 0 ? "a script has no rank" : `rank ${words.rankText(row)}${tier || vram ? " of all models" : ""}`;
  return (
    <ul class="figures">
      <Figure label={<Term name="score">Score</Term>} value={words.scoreText(row)} note={`${rank} · ${range}`} />
      {horizon ? (
        <Figure
          label={<Term name="horizon">Horizon</Term>}
          value={horizonText(horizon)}
          note={horizon.interval ? `95%: ${horizonRangeText(horizon)}` : "the size of job that it gets right"}
        />
      ) : (
        <Figure
          label={<Term name="pass^3" />}
          value={words.percent(row.passCubed) || "unknown"}
          note={row.passCubed === null ? "it takes 3 trials" : "three passes in a row"}
        />
      )}
      {row.loadedBytes !== null && (
        <Figure
          label={<Term name="card">Fits a card of</Term>}
          value={cardText(row)}
          note={`${words.gigabytes(row.loadedBytes)} loaded`}
        />
      )}
      {costText(row) && <Figure label="Cost a trial" value={costText(row)} />}
      <li>
        <small>Evidence</small>
        <Evidence row={row} />
      </li>
    </ul>
  );
}

function Details({ row, pinned }: ModelView): Element {
  const takes = (
    <>
      {figure(row.rounds)} <Term name="round">rounds</Term>, {figure(row.nudges)} <Term name="nudge">nudges</Term> and{" "}
      {figure(row.seconds)} s
    </>
  );
  const offloaded = row.offloaded ? "; some trials did not run wholly on the GPU" : "";
  return (
    <Facts
      of={[
        [
          `By ${pinned?.owner.name} alone`,
          pinned && `${words.scoreText(pinned.row)} in ${plural(pinned.row.trials, "trial")}`,
        ],
        ["Best trial", `${row.best}/${row.max}`],
        [<Term name="tier">Tier</Term>, oneLine(row.model.tier)],
        ["Sampling", oneLine(words.samplingText(row.model))],
        ["A trial takes", row.rounds > 0 && takes],
        ["Tokens a trial", words.tokensText(row.tokens)],
        ["Out of time", row.timeouts > 0 && `${plural(row.timeouts, "attempt")}${offloaded}`],
      ]}
    />
  );
}

function Kin({ kin, comparisons }: ModelView): Element {
  const apart = distinctions(kin);
  const rows = kin.map((other) => [
    [
      <ModelLink row={other} />,
      <small>{oneLine(apart.get(other.key) ?? "")}</small>,
      <Against row={other} comparisons={comparisons} />,
    ],
    oneLine(quantizationOf(other.model) ?? ""),
    words.scoreText(other),
    cardText(other),
    String(other.trials),
  ]);
  return (
    <>
      <h2>Its quantizations and settings</h2>
      <Table
        headings={["Model", <Term name="quantization">Quantization</Term>, "Score", "Card", "Trials"]}
        rows={rows}
      />
    </>
  );
}

function Owners({ row, owners }: ModelView): Element {
  const visit = useVisit();
  const rows = owners.map(({ owner, row: own, freshTrials }) => [
    <>
      <OwnerLink owner={owner} />
      <small>
        <a href={`${visit.to("/model", { model: row.key, owner: owner.key })}#badge`}>own badge</a>
      </small>
    </>,
    <Name of={own.model.name} />,
    words.scoreText(own),
    String(own.trials),
    String(freshTrials),
    words.gigabytes(own.loadedBytes),
  ]);
  const headings = [<Term name="owner">Owner</Term>, "Calls it", "Mean", "Trials", "On new seeds", "Loaded"];
  return <>{[<h2 id="owners">Who ran it</h2>, <Table headings={headings} rows={rows} />]}</>;
}

export function ModelPage(view: ModelView): Element {
  const visit = useVisit();
  const { cohort, row, kin, trials, older } = view;
  const { trust } = visit.filters;
  const facts = factsText(row);
  const basis = `${plural(row.trials, "trial")}, ${words.statusText(row)}`;
  const summary = `Scores ${words.scoreText(row)} (${basis}). ${words.cohortLabel(cohort)}.`;
  return (
    <Page title={namesApart(kin)(row)} summary={summary} trail={[]}>
      <p class="muted">
        {facts && `${facts} · `}
        <a href={visit.to("/versus", { a: row.key })}>Compare with another model</a>
      </p>
      <UnverifiedNotice />
      <Filtered by={{ trust }} />
      <Figures {...view} />
      <Details {...view} />
      <Tracks {...view} />
      <Milestones {...view} />
      <Failures {...view} />
      {kin.length > 1 && <Kin {...view} />}
      <h2>Trials</h2>
      <p class="muted">
        Each square is an <Term name="attempt" />, and opens it.
      </p>
      <Trials trials={trials} />
      {older && <a href={visit.to("/model", { model: row.key, before: older })}>Older trials</a>}
      {visit.isHub && [<Owners {...view} />, <h2 id="badge">Badge</h2>, <Badge {...view} />]}
    </Page>
  );
}
