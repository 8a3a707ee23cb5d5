import type { Cell, Row } from "../../../core/ranking/rows.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { figure, oneLine } from "../../../core/record/text.ts";
import { distinctions } from "../../../core/report/distinctions.ts";
import { percent, shadeOf } from "../../../core/report/words.ts";
import { drawTask, scenarioOf } from "../../../core/tasks/suite.ts";
import { notFound } from "../problem.ts";
import type { Filters } from "../views/filters.ts";
import { type Described, titleText } from "./catalog.ts";
import { type Element, Notice, Table, Text } from "./parts/basics.tsx";
import { Filtered, UnverifiedNotice } from "./parts/cohort.tsx";
import { Page } from "./parts/layout.tsx";
import { factsText } from "./parts/ranking.tsx";
import { Term } from "./parts/term.tsx";
import type { BoardView, Site } from "./site.ts";
import { loadSuite, type SuiteView } from "./suite.tsx";
import { findScenario, scenarioAnchor, useVisit } from "./visit.ts";

const EXAMPLE = { seed: 1, checkpoint: "example.safetensors" };

interface ScenarioView extends SuiteView {
  scenario: Described;
  /** A task, and the trial that it is taken from where it cannot be drawn. */
  example: { prompt: string; followUps?: string[]; trial?: string } | undefined;
}

/** A suite folder's tasks, and a retired suite's, are known only from the records of those who played them. */
async function findExample(
  site: Site,
  { suite, board }: SuiteView,
  id: ScenarioId,
  filters: Filters,
): Promise<ScenarioView["example"]> {
  const scenario = suite && scenarioOf(suite, id);
  if (scenario && !suite.retired) return drawTask(suite, scenario, EXAMPLE.seed, EXAMPLE.checkpoint);
  const trials = board?.best[0] ? await site.counted(board.cohort, board.best[0], filters) : board?.unranked;
  const trial = trials?.find(({ scores }) => typeof scores.get(id) === "number");
  const task = trial && (await site.attempt(await site.trial(trial.id), id))?.attempt.task;
  return task && { ...task, trial: trial.id };
}

export async function loadScenario(site: Site, filters: Filters): Promise<ScenarioView> {
  const view = await loadSuite(site, filters);
  const scenario = findScenario(view.scenarios, filters.scenario);
  if (!scenario) throw notFound("scenario in this suite");
  return { ...view, scenario, example: await findExample(site, view, scenario.id, filters) };
}

function Example({ example, scenario }: ScenarioView): Element | null {
  if (!example) return null;
  const { prompt, followUps = [], trial } = example;
  const messages = [prompt, ...followUps];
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
      <UnverifiedNotice />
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

export function ScenarioPage(view: ScenarioView): Element {
  const visit = useVisit();
  const { name, board, scenario } = view;
  const { id, title, passes } = scenario;
  const suite = <a href={visit.toSuite()}>{oneLine(`The tasks of ${name}`)}</a>;
  return (
    <Page title={titleText(id, title)} summary={passes ?? `A scenario of ${name}.`} trail={[suite]}>
      {board?.marked.includes(id) && (
        <Notice>
          This scenario is <Term name="suspect" />.{" "}
          <a href={`${visit.to("/suspects")}#${scenarioAnchor(id)}`}>See why</a>.
        </Notice>
      )}
      {passes && [<h2>What passes</h2>, <p>{passes}</p>]}
      <Example {...view} />
      {board && <ModelResults board={board} id={id} />}
    </Page>
  );
}
