import { GIB, HEADROOM_BYTES } from "../../../../core/ranking/quantization.ts";
import type { Row } from "../../../../core/ranking/rows.ts";
import { figure, oneLine } from "../../../../core/record/text.ts";
import { gigabytes, scoreText } from "../../../../core/report/words.ts";
import { useVisit } from "../visit.ts";
import type { Element } from "./basics.tsx";

const [WIDTH, HEIGHT, LEFT, BOTTOM, EDGE] = [440, 280, 34, 44, 16];

interface Point {
  row: Row;
  /** The card that it takes, in GB. */
  size: number;
}

/** The rows that no smaller one matches. Each is the best choice for some card. */
function frontier(points: Point[]): Point[] {
  const best: Point[] = [];
  for (const point of points.toSorted((a, b) => a.size - b.size || b.row.score - a.row.score)) {
    if (point.row.score > (best.at(-1)?.row.score ?? -1)) best.push(point);
  }
  return best;
}

/** Score against the card that a row takes. A point carries its rank, so that the table is its legend. */
export function Plot({ rows }: { rows: Row[] }): Element | null {
  const visit = useVisit();
  const { vram } = visit.filters;
  const points = rows.flatMap((row) =>
    row.loadedBytes === null ? [] : [{ row, size: (row.loadedBytes + HEADROOM_BYTES) / GIB }],
  );
  const max = points[0]?.row.max;
  if (!max) return null;
  const widest = Math.max(vram ?? 0, ...points.map(({ size }) => size));
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(widest / 6)));
  const ticks = Math.floor(widest / step) + 1;
  const x = (size: number): number => Math.round(LEFT + (size / (ticks * step)) * (WIDTH - LEFT - EDGE));
  const y = (score: number): number => Math.round(EDGE + (1 - score / max) * (HEIGHT - BOTTOM - EDGE));
  const levels = [0, 1, 2, 3, 4].map((quarter) => (quarter * max) / 4);
  const best = frontier(points);
  const others = points.filter((point) => !best.includes(point));
  const label = ({ row }: Point): Element => (
    <title>{`${oneLine(row.model.name)}: ${scoreText(row)}, ${gigabytes(row.loadedBytes)}`}</title>
  );
  return (
    <>
      <h2>Score against memory</h2>
      <p class="muted">Large points are the best model for some card, and show its rank.</p>
      <svg class="plot" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} aria-label="Score against the card that a model takes">
        <path d={levels.map((score) => `M${LEFT} ${y(score)}H${WIDTH - EDGE}`).join("")} />
        {levels.map((score) => (
          <text x="14" y={y(score) + 4}>
            {figure(score)}
          </text>
        ))}
        {Array.from({ length: ticks + 1 }, (_, tick) => (
          <text x={x(tick * step)} y={HEIGHT - BOTTOM + 22}>
            {tick * step}
          </text>
        ))}
        <text x={WIDTH / 2} y={HEIGHT - 3}>
          {`GB for the model and ComfyUI${vram ? "; dashed: your card" : ""}`}
        </text>
        {vram && <path class="limit" d={`M${x(vram)} ${y(0)}V${y(max)}`} />}
        {others.map((point) => (
          <circle cx={x(point.size)} cy={y(point.row.score)} r="5">
            {label(point)}
          </circle>
        ))}
        {best.map((point) => (
          <a href={visit.toModel(point.row.key)}>
            {label(point)}
            <circle cx={x(point.size)} cy={y(point.row.score)} r="11" />
            <text x={x(point.size)} y={y(point.row.score) + 4}>
              {point.row.rank}
            </text>
          </a>
        ))}
      </svg>
    </>
  );
}
