import type { Cell, Row } from "../../../core/ranking/rows.ts";
import { figure, oneLine } from "../../../core/record/text.ts";
import { distinctions } from "../../../core/report/distinctions.ts";
import { percent, shadeOf } from "../../../core/report/words.ts";
import type { Described } from "./catalog.ts";
import { type Element, Notice, Table, Text } from "./parts/basics.tsx";
import { BoardLink, Filtered, UnverifiedNotice } from "./parts/cohort.tsx";
import type { Page } from "./parts/layout.tsx";
import { factsText } from "./parts/ranking.tsx";
import { Term } from "./parts/term.tsx";
import type { BoardView } from "./site.ts";
import type { SuiteView } from "./suite.tsx";
import { scenarioAnchor, useVisit } from "./visit.ts";

export interface ScenarioView {
  of: SuiteView;
  scenario: Described;
  /** A task's messages, and the trial that they are taken from where they cannot be drawn. */
  example: { messages: string[]; trial?: string } | undefined;
}

function Example({ example, scenario }: ScenarioView): Element | null {
  if (!example) return null;
  const { messages, trial } = example;
  return (
    <>
      <h2>An example task</h2>
      <p class="muted">
        {trial ? (
          <a href={useVisit().toTrial(trial, scenario.id)}>As one trial recorded it.</a>
        ) : (
          "As the model gets it."
        )}{" "}
        Another <Term name="seed" /> draws other values.
      </p>
      {messages.map((message, index) => [messages.length > 1 && <h3>Turn {index + 1}</h3>, <Text of={message} />])}
    </>
  );
}

function ModelResults({ board, id }: { board: BoardView; id: string }): Element {
  const visit = useVisit();
  const apart = distinctions([...board.rows, ...board.best]);
  const played = board.rows.flatMap((row) =>
    row.cells.filter(({ scenario, attempts }) => scenario === id && attempts > 0).map((cell) => ({ row, cell })),
  );
  const line = ({ row, cell }: { row: Row; cell: Cell }) => [
    [<a href={visit.toModel(row.key, id)}>{oneLine(row.model.name)}</a>, <small>{factsText(row, apart)}</small>],
    <i class={shadeOf(cell)}>{figure(cell.score ?? 0)}</i>,
    `${cell.passes} of ${cell.attempts}`,
    percent(cell.passCubed),
  ];
  const rows = played
    .sort((a, b) => Number(a.row.rank === 0) - Number(b.row.rank === 0) || (b.cell.score ?? 0) - (a.cell.score ?? 0))
    .map(line);
  return (
    <>
      <h2>How models fare</h2>
      <UnverifiedNotice cohort={board.cohort} />
      <Filtered />
      {rows.length > 0 ? (
        <Table headings={["Model", "Mean of 2", "Passed", <Term name="pass^3" />]} rows={rows} />
      ) : (
        <p>No ranked model has played it.</p>
      )}
      {board.hasMore && <p class="legend">These are the models on the first page of the board.</p>}
    </>
  );
}

function Scenario(view: ScenarioView): Element {
  const visit = useVisit();
  const { of, scenario } = view;
  const { id, passes } = scenario;
  return (
    <>
      {of.board?.marked.includes(id) && (
        <Notice>
          This scenario is <Term name="suspect" />.{" "}
          <a href={`${visit.to("/suspects")}#${scenarioAnchor(id)}`}>See why</a>.
        </Notice>
      )}
      {passes && [<h2>What passes</h2>, <p>{passes}</p>]}
      <Example {...view} />
      {of.board && <ModelResults board={of.board} id={id} />}
    </>
  );
}

function SuiteLink({ name }: SuiteView): Element {
  return <a href={useVisit().toSuite()}>{oneLine(`The tasks of ${name}`)}</a>;
}

export function scenarioPage(view: ScenarioView): Page {
  const { of, scenario } = view;
  const cohort = of.board?.cohort;
  return {
    title: scenario.title === scenario.id ? scenario.id : `${scenario.id}: ${scenario.title}`,
    summary: scenario.passes ?? `A scenario of ${of.name}.`,
    cohort,
    trail: [cohort && <BoardLink cohort={cohort} />, <SuiteLink {...of} />],
    content: <Scenario {...view} />,
  };
}
