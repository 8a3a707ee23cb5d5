import { GIB, HEADROOM_BYTES } from "../../../../core/ranking/quantization.ts";
import type { Row } from "../../../../core/ranking/rows.ts";
import { figure, oneLine } from "../../../../core/record/text.ts";
import { namesApart } from "../../../../core/report/distinctions.ts";
import { estimateWidth, isolateDirections, shortenToFit } from "../../../../core/report/svg-text.ts";
import { gigabytes, scoreText } from "../../../../core/report/words.ts";
import type { BoardView } from "../site.ts";
import { useVisit } from "../visit.ts";
import type { Element } from "./basics.tsx";

const [WIDTH, HEIGHT, LEFT, BOTTOM, EDGE] = [440, 360, 34, 44, 16];
const LABEL = { size: 12, room: 220, height: 14, gap: 9 };
const RADIUS = 5;

interface Point {
  row: Row;
  x: number;
  y: number;
}

/** `x` is its left edge, and `y` its middle. */
interface Box {
  x: number;
  y: number;
  width: number;
}

/** The rows that no smaller one matches. Each is the best choice for some card. */
function findFrontier(points: Point[]): Point[] {
  const best: Point[] = [];
  for (const point of points.toSorted((a, b) => a.x - b.x || b.row.score - a.row.score)) {
    if (point.row.score > (best.at(-1)?.row.score ?? -1)) best.push(point);
  }
  return best;
}

/** The nearest place beside a point that is inside the plot and covers nothing in `taken`. */
function findRoom({ x, y }: Point, width: number, taken: Box[]): Box | undefined {
  const places = [0, 0.5, -0.5, 1, -1, 1.5, -1.5, 2, -2, 3, -3].flatMap((lines) =>
    [x + LABEL.gap, x - LABEL.gap - width].map((left) => ({ x: left, y: y + lines * LABEL.height, width })),
  );
  const overlap = (a: Box, b: Box): boolean =>
    Math.abs(a.y - b.y) < LABEL.height - 1 && a.x < b.x + b.width && b.x < a.x + a.width;
  const isInside = (box: Box): boolean =>
    box.x >= LEFT && box.x + width <= WIDTH && box.y >= LABEL.height / 2 && box.y <= HEIGHT - BOTTOM;
  return places.find((box) => isInside(box) && !taken.some((other) => overlap(box, other)));
}

/** Those that are the best for some card are named first, while there is most room. */
function Points({ points, nameOf }: { points: Point[]; nameOf: (row: Row) => string }): Element {
  const visit = useVisit();
  const frontier = findFrontier(points);
  const taken = points.map(({ x, y }) => ({ x: x - RADIUS, y, width: 2 * RADIUS }));
  const draw = (point: Point): Element => {
    const { row, x, y } = point;
    const text = shortenToFit(nameOf(row), LABEL, LABEL.room);
    const box = findRoom(point, Math.ceil(estimateWidth(text, LABEL)), taken);
    if (box) taken.push(box);
    const end = box && (box.x > x ? box.x : box.x + box.width);
    return (
      <a href={visit.toModel(row.key)} class={frontier.includes(point) ? "best" : undefined}>
        <title>{`${oneLine(nameOf(row))}: ${scoreText(row)}, ${gigabytes(row.loadedBytes)}`}</title>
        {box && [
          <path d={`M${x} ${y}L${end} ${box.y}`} />,
          <text x={end} y={box.y + 4} text-anchor={box.x > x ? "start" : "end"}>
            {isolateDirections(text)}
          </text>,
        ]}
        <circle cx={x} cy={y} r={RADIUS} />
      </a>
    );
  };
  return <>{[...new Set([...frontier, ...points])].map(draw).reverse()}</>;
}

/** Score against the card that a row takes. */
export function Plot({ rows, best }: BoardView): Element | null {
  const { vram } = useVisit().filters;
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
  const placed = points.map(({ row, size }) => ({ row, x: x(size), y: y(row.score) }));
  return (
    <figure>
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
        <Points points={placed} nameOf={namesApart([...rows, ...best])} />
      </svg>
      <figcaption>A coloured point scores more than every smaller one here. Each opens its model.</figcaption>
    </figure>
  );
}
