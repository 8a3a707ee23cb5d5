import type { Child } from "hono/jsx";
import { type Named, namesApart } from "../../../core/report/distinctions.ts";
import { Activity, type Attempted, describeOutcome, Outcome, RowLink, Task, TrialLink } from "./attempt.tsx";
import { type Element, Notice } from "./parts/basics.tsx";
import { UnverifiedNotice } from "./parts/cohort.tsx";
import { Page } from "./parts/layout.tsx";
import { Pictures } from "./parts/pictures.tsx";
import { Term } from "./parts/term.tsx";
import { AnchorContext, useVisit } from "./visit.ts";

type Both = { a: Attempted; b: Attempted };

/** One part of both attempts. Each column says whose it is, since on a phone they follow each other. */
function Columns({ a, b, show }: Both & { show: (side: Attempted) => Child }): Element {
  const rowOf = ({ of }: Attempted): Named => ({ key: of.row, model: of.model });
  const nameOf = namesApart([a, b].map(rowOf));
  const column = (side: Attempted, letter: string): Element => (
    <article>
      <p class="side">
        {letter}: <RowLink {...side.of} name={nameOf(rowOf(side))} />, <TrialLink {...side.of} />
      </p>
      <AnchorContext.Provider value={`${letter.toLowerCase()}-`}>{show(side)}</AnchorContext.Provider>
    </article>
  );
  return <div class="columns">{[column(a, "A"), column(b, "B")]}</div>;
}

export function SideBySidePage(both: Both): Element {
  const { a, b } = both;
  const details = [a, b].flatMap(({ detail }) => detail ?? []);
  const [detail] = details;
  const isOneTask =
    a.of.seed === b.of.seed && details.every(({ attempt }) => attempt.task.prompt === detail?.attempt.task.prompt);
  const summary = `${describeOutcome(a)}. ${describeOutcome(b)}.`;
  const comparison = <a href={useVisit().to("/versus", { a: a.of.row, b: b.of.row })}>Comparison</a>;
  return (
    <Page
      title={`${a.scenario}, side by side`}
      summary={summary}
      trail={[a.of.isRanked && b.of.isRanked && comparison]}
    >
      <UnverifiedNotice />
      {!isOneTask && detail && (
        <Notice>
          The two tasks differ in their values, as they do on another <Term name="seed" /> or checkpoint.
        </Notice>
      )}
      <Columns {...both} show={(side) => [<Outcome {...side} />, side.detail && <Pictures {...side.detail} />]} />
      {detail && <h2>The task</h2>}
      {detail && isOneTask && <Task {...detail} />}
      {detail && !isOneTask && <Columns {...both} show={(side) => side.detail && <Task {...side.detail} />} />}
      <Columns {...both} show={(side) => <Activity {...side} />} />
    </Page>
  );
}
