import { groupBy, mean } from "../../../core/ranking/stats.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { figure, oneLine, plural } from "../../../core/record/text.ts";
import { suiteName } from "../../../core/report/cohort-names.ts";
import { percent } from "../../../core/report/words.ts";
import { labelOf } from "../../../core/tasks/suite.ts";
import { DEFAULT_SUITE, suiteCalled } from "../../../core/tasks/suites/catalog.ts";
import { Problem } from "../problem.ts";
import type { Filters } from "../views/filters.ts";
import { type Described, type Description, describeCohort } from "./catalog.ts";
import { type Element, ScenarioLink } from "./parts/basics.tsx";
import { CohortChoices } from "./parts/choices.tsx";
import { Filtered, UnverifiedNotice } from "./parts/cohort.tsx";
import { Page } from "./parts/layout.tsx";
import { Term } from "./parts/term.tsx";
import type { BoardView, Site } from "./site.ts";
import { useVisit } from "./visit.ts";

/** A suite, with its board if it has been played. */
export interface SuiteView extends Description {
  name: string;
  cohort?: Cohort;
  board?: BoardView;
}

/** A built-in suite can be read before anybody has played it. */
export async function loadSuite(site: Site, filters: Filters): Promise<SuiteView> {
  const builtIn = suiteCalled(filters.suite ?? "");
  const cohort = await site.cohort(filters).catch((error) => {
    const isUnplayed = error instanceof Problem && error.status === 404;
    if (!isUnplayed || !builtIn || filters.cohort || filters.tools) throw error;
  });
  if (cohort) {
    const board = await site.board(cohort, { ...filters, page: 1 });
    return { ...describeCohort(cohort), name: suiteName(cohort), cohort, board };
  }
  const suite = builtIn ?? DEFAULT_SUITE;
  return { about: suite.about, scenarios: suite.scenarios, suite, name: labelOf(suite) };
}

/** The mean of the rows' pass rates. A script shows nothing of how hard a scenario is. */
function meanPassRate({ rows }: BoardView, id: ScenarioId): number | undefined {
  const cells = rows
    .filter(({ model }) => model.api !== "baseline")
    .flatMap((row) => row.cells.filter(({ scenario, attempts }) => scenario === id && attempts > 0));
  return cells.length > 0 ? mean(cells.map(({ passes, attempts }) => passes / attempts)) : undefined;
}

function Line({ scenario: { id, title }, board }: { scenario: Described; board: BoardView | undefined }): Element {
  const rate = board && meanPassRate(board, id);
  const isLeftOut = board && !board.cohort.scenarios.includes(id);
  return (
    <li>
      <span>
        <ScenarioLink id={id} />
        {board?.marked.includes(id) && [" ", <Term name="suspect" />]}
        {title !== id && <small>{oneLine(title)}</small>}
      </span>
      {rate !== undefined && [<progress value={figure(rate, 2)} max="1" />, <span>{percent(rate)} pass</span>]}
      {isLeftOut && <span class="muted">not offered by these tools</span>}
    </li>
  );
}

function limitsText({ limits, agent }: Pick<Cohort, "limits" | "agent">): string {
  if (!limits) return "";
  const rounds = agent ? "" : `${plural(limits.maxRounds, "round")} and `;
  return `For each message, the model has ${rounds}${figure(limits.timeoutMs / 1000)} s of its own time.`;
}

export function SuitePage({ name, about, scenarios, cohort, board, suite }: SuiteView): Element {
  const visit = useVisit();
  const title = `The tasks of ${name}`;
  const method = (
    <>
      A task's values are drawn from a <Term name="seed" />, and the model reaches ComfyUI through a proxy that records
      what the server did. Code judges that record: no model does.
    </>
  );
  return (
    <Page title={title} summary={about ?? title}>
      {cohort && <CohortChoices cohort={cohort} />}
      <p class="lead">{about}</p>
      <UnverifiedNotice />
      <p>
        Each <Term name="scenario" /> scores 2 for a pass, 1 for a partial result and 0 for a failure, so the most is{" "}
        {cohort?.max ?? 2 * scenarios.length}. {cohort?.kind !== "imported" && method}{" "}
        {limitsText(cohort ?? { limits: suite?.limits ?? null })}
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
      {board && scenarios.some(({ id }) => meanPassRate(board, id) !== undefined) && (
        <p class="legend">
          A pass rate is the mean over the models on {board.hasMore && "the first page of "}
          <a href={visit.to("/")}>the board</a>, scripted baselines left out.
        </p>
      )}
    </Page>
  );
}
