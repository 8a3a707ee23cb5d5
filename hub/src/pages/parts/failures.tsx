import type { Failure } from "../../../../core/ranking/failures.ts";
import type { Cell } from "../../../../core/ranking/rows.ts";
import { groupBy, sum } from "../../../../core/ranking/stats.ts";
import { figure, plural } from "../../../../core/record/text.ts";
import { percent, shadeOf, shareText } from "../../../../core/report/words.ts";
import type { ModelView } from "../site.ts";
import { MILESTONE_MEANINGS } from "../terms.ts";
import { scenarioAnchor, useVisit } from "../visit.ts";
import { type Element, Name, ScenarioLink } from "./basics.tsx";
import { Term } from "./term.tsx";

export function Milestones({ row }: ModelView): Element | null {
  if (row.milestones.length === 0) return null;
  return (
    <>
      <h2>How far it gets</h2>
      <p class="muted">
        Each <Term name="milestone" />, and how many of the attempts that have it met it.
      </p>
      <ul class="bars">
        {row.milestones.map(({ name, met, attempts, share }) => (
          <li>
            <span>
              {name}
              <small>{MILESTONE_MEANINGS[name]}</small>
            </span>
            <progress value={met} max={attempts} />
            <span>
              {met} of {attempts}
              {row.owners > 1 && <small>{percent(share)} by owner</small>}
            </span>
          </li>
        ))}
      </ul>
    </>
  );
}

function commonest(failures: Failure[]): string {
  const stops = groupBy(failures, ({ stop }) => stop).map((group) => ({
    stop: group[0].stop,
    attempts: sum(group.map(({ attempts }) => attempts)),
  }));
  const sorted = stops.sort((a, b) => b.attempts - a.attempts);
  return sorted.map(({ stop, attempts }) => `${stop} (${attempts})`).join("; ");
}

function ScenarioLine({ cell, view }: { cell: Cell; view: ModelView }): Element {
  const visit = useVisit();
  const failures = view.failures.filter(({ scenario }) => scenario === cell.scenario);
  const attempts = view.trials.flatMap(({ id, seed, state, scores }) => {
    const score = scores.get(cell.scenario);
    return state === "counted" && typeof score === "number" ? [{ id, seed, score }] : [];
  });
  return (
    <li id={scenarioAnchor(cell.scenario)}>
      <i class={shadeOf(cell)}>{figure(cell.score ?? 0)}</i>
      <div>
        <ScenarioLink id={cell.scenario} />
        <small>
          passed {cell.passes} of {cell.attempts}
          {cell.passes < cell.attempts && cell.share !== undefined && ` · ${shareText(cell.share)}`}
          {Boolean(cell.unreached) && ` · not reached in ${plural(cell.unreached ?? 0, "trial")}`}
          {cell.passCubed !== null && ` · pass^3 ${percent(cell.passCubed)}`}
        </small>
      </div>
      <div>
        <div class="strip">
          {attempts.map(({ id, seed, score }) => (
            <a class={shadeOf({ score })} href={visit.toTrial(id, cell.scenario)} title={`seed ${seed ?? "unknown"}`}>
              {score}
            </a>
          ))}
        </div>
        {failures.map(({ stop, attempts, trial, reason }) => (
          <p>
            <a href={visit.toTrial(trial, cell.scenario)}>{`${attempts} × ${stop}`}</a>
            <small>
              <Name of={reason} />
            </small>
          </p>
        ))}
      </div>
    </li>
  );
}

/** Each scenario, the worst first, with where its attempts stopped. */
export function Failures(view: ModelView): Element {
  const { row, failures } = view;
  const cells = row.cells.filter(({ attempts }) => attempts > 0).sort((a, b) => (a.score ?? 0) - (b.score ?? 0));
  const attempts = sum(cells.map((cell) => cell.attempts));
  const lost = attempts - sum(cells.map(({ passes }) => passes));
  const explained = sum(failures.map((failure) => failure.attempts));
  if (attempts === 0) return <p id="why">Only its totals are known.</p>;
  return (
    <>
      <h2 id="why">{lost > 0 ? "Why it loses points" : "Its scenarios"}</h2>
      <p class="muted">
        {lost > 0 ? `${lost} of its ${plural(attempts, "attempt")} lost points` : "Every attempt passed"}
        {explained > 0 && explained < lost && `. Of the newest ${explained}`}
        {explained > 0 && `: ${commonest(failures)}`}. A square opens an attempt of a trial that is listed below
        {explained > 0 && ", and a cause its newest attempt"}.
      </p>
      <ul class="why">
        {cells.map((cell) => (
          <ScenarioLine cell={cell} view={view} />
        ))}
      </ul>
    </>
  );
}
