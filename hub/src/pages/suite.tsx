import { groupBy, mean } from "../../../core/ranking/stats.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { figure, oneLine, plural } from "../../../core/record/text.ts";
import { percent } from "../../../core/report/words.ts";
import type { Described, Description } from "./catalog.ts";
import { type Element, ScenarioLink } from "./parts/basics.tsx";
import { CohortChoices } from "./parts/choices.tsx";
import { Filtered, UnverifiedNotice } from "./parts/cohort.tsx";
import type { Page } from "./parts/layout.tsx";
import { Term } from "./parts/term.tsx";
import type { BoardView } from "./site.ts";
import { useVisit } from "./visit.ts";

/** A suite, with its board if it has been played. */
export interface SuiteView extends Description {
  name: string;
  board?: BoardView;
}

/** The mean of the rows' pass rates. A script shows nothing of how hard a scenario is. */
function meanPassRate({ rows }: BoardView, id: ScenarioId): { rate: number; models: number } | undefined {
  const cells = rows
    .filter(({ model }) => model.api !== "baseline")
    .flatMap((row) => row.cells.filter(({ scenario, attempts }) => scenario === id && attempts > 0));
  if (cells.length === 0) return undefined;
  return { rate: mean(cells.map(({ passes, attempts }) => passes / attempts)), models: cells.length };
}

function Line({ scenario: { id, title }, board }: { scenario: Described; board: BoardView | undefined }): Element {
  const passing = board && meanPassRate(board, id);
  const isLeftOut = board && !board.cohort.scenarios.includes(id);
  return (
    <li>
      <span>
        <ScenarioLink id={id} />
        {board?.marked.includes(id) && [" ", <Term name="suspect" />]}
        {title !== id && <small>{oneLine(title)}</small>}
      </span>
      {passing && [<progress value={figure(passing.rate, 2)} max="1" />, <span>{percent(passing.rate)} pass</span>]}
      {isLeftOut && <span class="muted">not offered by these tools</span>}
    </li>
  );
}

function limitsText({ limits, agent }: Pick<Cohort, "limits" | "agent">): string {
  if (!limits) return "";
  const rounds = agent ? "" : `${plural(limits.maxRounds, "round")} and `;
  return `For each message, the model has ${rounds}${figure(limits.timeoutMs / 1000)} s of its own time.`;
}

function Method(): Element {
  return (
    <>
      A task's values are drawn from a <Term name="seed" />, and the model reaches ComfyUI through a proxy that records
      what the server did. Code judges that record: no model does.
    </>
  );
}

function Suite({ about, scenarios, board, suite }: SuiteView): Element {
  const visit = useVisit();
  return (
    <>
      {board && <CohortChoices cohort={board.cohort} />}
      <p class="lead">{about}</p>
      {board && <UnverifiedNotice cohort={board.cohort} />}
      <p>
        Each <Term name="scenario" /> scores 2 for a pass, 1 for a partial result and 0 for a failure, so the most is{" "}
        {board?.cohort.max ?? 2 * scenarios.length}. {board?.cohort.kind !== "imported" && <Method />}{" "}
        {limitsText(board?.cohort ?? { limits: suite?.limits ?? null })}
      </p>
      {board ? <Filtered /> : <p class="muted">Nobody has played this suite here yet.</p>}
      {groupBy(scenarios, ({ band }) => band).map((band) => (
        <>
          <h2>{band[0].band || "Scenarios"}</h2>
          <ul class="bars">
            {band.map((scenario) => (
              <Line scenario={scenario} board={board} />
            ))}
          </ul>
        </>
      ))}
      {board && scenarios.some(({ id }) => meanPassRate(board, id)) && (
        <p class="legend">
          A pass rate is the mean over the models on {board.hasMore && "the first page of "}
          <a href={visit.to("/")}>the board</a>, scripted baselines left out.
        </p>
      )}
    </>
  );
}

export function suitePage(view: SuiteView): Page {
  const title = `The tasks of ${view.name}`;
  return { title, summary: view.about ?? title, cohort: view.board?.cohort, content: <Suite {...view} /> };
}
