import { type Cell, type Row, successAt } from "../../../../core/ranking/rows.ts";
import { listTracks, type Track } from "../../../../core/ranking/tracks.ts";
import type { Cohort } from "../../../../core/ranking/trial.ts";
import { figure } from "../../../../core/record/text.ts";
import { limitsText, sizeText } from "../../../../core/report/horizon-words.ts";
import { shareText } from "../../../../core/report/words.ts";
import { useVisit } from "../visit.ts";
import { type Element, Notice } from "./basics.tsx";
import { Term } from "./term.tsx";

// The parts of a board and of a model's page for a suite with tracks.

/** In a chart's own units: a size's column, its bar, and the room for a line of labels. */
const [STEP, BAR_WIDTH, LABELS] = [18, 16, 12];
const HEIGHTS = { small: 32, large: 72 };

function cellText({ scenario, passes, attempts, unreached, share }: Cell): string {
  if (attempts === 0) return `${scenario}: not reached`;
  const parts = [`passed ${passes} of ${attempts}`, shareText(share), unreached && `not reached in ${unreached}`];
  return `${scenario}: ${parts.filter(Boolean).join(", ")}`;
}

/** Success against size. Each bar leads to its attempts. */
export function Chart({ row, track, scale }: { row: Row; track: Track; scale: keyof typeof HEIGHTS }): Element {
  const visit = useVisit();
  const height = HEIGHTS[scale];
  const column = ({ scenario, size }: Track["steps"][number], place: number): Element | null => {
    const cell = row.cells.find((other) => other.scenario === scenario);
    if (!cell) return null;
    const x = place * STEP + (STEP - BAR_WIDTH) / 2;
    const bar = (shade: string, part: number): Element => (
      <rect class={shade} x={x} y={figure(height * (1 - part))} width={BAR_WIDTH} height={figure(height * part)} />
    );
    const label = (
      <text x={x + BAR_WIDTH / 2} y={height + LABELS - 2}>
        {size}
      </text>
    );
    const title = <title>{cellText(cell)}</title>;
    if (cell.attempts === 0) return <g>{[title, bar("fail", 2 / height), label]}</g>;
    const { passed, share } = successAt(cell);
    return (
      <a href={visit.toModel(row.key, scenario)}>
        {[title, bar("fail", 1), bar("partial", share), bar("pass", passed), label]}
      </a>
    );
  };
  return (
    <svg
      class={`sizes ${scale}`}
      viewBox={`0 0 ${track.steps.length * STEP} ${height + LABELS}`}
      aria-label={`${track.name}: success against size`}
    >
      {track.steps.map(column)}
    </svg>
  );
}

export function ChartLegend(): Element {
  return (
    <>
      Each <Term name="track" /> has a bar for each size: <i class="pass">passed</i> is the part of the trials that
      passed it, and <i class="partial">share</i> the <Term name="share">part of the job</Term> that was right. A flat
      one was not reached.{" "}
    </>
  );
}

/** Null where the suite has no tracks. */
export function Tracks({ cohort, row }: { cohort: Cohort; row: Row }): Element | null {
  const { horizon } = row;
  if (!horizon) return null;
  return (
    <>
      <h2>Success against size</h2>
      {limitsText(row) && <Notice>{limitsText(row)}</Notice>}
      <div class="tracks">
        {listTracks(cohort).map((track, place) => (
          <figure>
            <figcaption>
              <b>{track.name}</b>: horizon {sizeText(horizon.tracks[place]?.size ?? 0, horizon)}
            </figcaption>
            <Chart row={row} track={track} scale="large" />
          </figure>
        ))}
      </div>
      <p class="legend">
        <ChartLegend />
      </p>
    </>
  );
}
