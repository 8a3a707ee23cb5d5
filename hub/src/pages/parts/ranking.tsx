import { GIB, HEADROOM_BYTES, quantizationOf } from "../../../../core/ranking/quantization.ts";
import type { Row } from "../../../../core/ranking/rows.ts";
import { listTracks } from "../../../../core/ranking/tracks.ts";
import { isHosted } from "../../../../core/record/model-info.ts";
import { figure, oneLine } from "../../../../core/record/text.ts";
import { distinctions } from "../../../../core/report/distinctions.ts";
import { horizonRangeText, horizonText } from "../../../../core/report/horizon-words.ts";
import { gapBrief } from "../../../../core/report/versus-words.ts";
import * as words from "../../../../core/report/words.ts";
import type { Comparisons } from "../comparisons.ts";
import type { BoardView } from "../site.ts";
import { useVisit } from "../visit.ts";
import { type Element, ModelLink } from "./basics.tsx";
import { Chart } from "./horizon.tsx";
import { Term } from "./term.tsx";
import { Evidence } from "./verdicts.tsx";

/** With more scenarios, a cell has room for its colour alone on a phone. */
const MAX_WIDE_CELLS = 14;

/** The smallest card that a row fits. */
export function cardText({ loadedBytes }: Row): string {
  if (loadedBytes === null) return "";
  return `${Math.ceil((loadedBytes + HEADROOM_BYTES) / GIB)} GB`;
}

export function costText({ cost, model }: Row): string {
  if (!cost && !isHosted(model)) return "";
  return words.money(cost) || "unknown";
}

/** What a row is beside its name, with whatever tells it from the rows in `apart` that have the same name. */
export function factsText(row: Row, apart?: Map<string, string>): string {
  return oneLine([...words.modelFacts(row), apart?.get(row.key)].filter(Boolean).join(" · "));
}

/** A field that chooses one of `rows`, which holds `chosen` or else gets it. */
export function RowSelect(props: { label: string; name: string; rows: Row[]; chosen: Row | undefined }): Element {
  const { label, name, chosen } = props;
  const rows = chosen && props.rows.every(({ key }) => key !== chosen.key) ? [...props.rows, chosen] : props.rows;
  const apart = distinctions(rows);
  return (
    <label>
      {label}
      <select name={name}>
        {rows.map((row) => (
          <option value={row.key} selected={row.key === chosen?.key}>
            {[oneLine(row.model.name), factsText(row, apart)].filter(Boolean).join(" · ")}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Against({ row, comparisons }: { row: Row; comparisons: Comparisons }): Element {
  const visit = useVisit();
  // A reproduced row must not lend its standing to a comparison with one stranger's.
  const isWeaker = (status: Row["status"]): boolean => row.status === "reproduced" && status !== "reproduced";
  return (
    <>
      {comparisons[row.key]?.map(({ finer, gap }) => (
        <small>
          <a href={visit.to("/versus", { a: row.key, b: finer.key })}>
            {`Against ${oneLine(quantizationOf(finer.model) ?? "")}: ${gapBrief(gap)}`}
          </a>
          {isWeaker(finer.status) && ` (that row is ${finer.status})`}
        </small>
      ))}
    </>
  );
}

/** A score's share of the maximum, with its interval. */
function Bar({ score, interval, max }: Row): Element {
  const at = (points: number): string => figure((100 * points) / max);
  return (
    <svg class="bar" viewBox="0 0 100 8" preserveAspectRatio="none" aria-hidden="true">
      <rect width={at(score)} height="8" />
      {interval && <path d={`M${at(interval[0])} 4H${at(interval[1])}`} />}
    </svg>
  );
}

export function Ranking({ cohort, rows, best, marked, comparisons }: BoardView): Element {
  const visit = useVisit();
  const apart = distinctions([...rows, ...best]);
  const hasCard = rows.some(({ loadedBytes }) => loadedBytes !== null);
  const hasCost = rows.some((row) => costText(row) !== "");
  const tracks = listTracks(cohort);
  const hasTracks = tracks.length > 0;
  // An imported file may hold totals alone.
  const hasCells = !hasTracks && rows.some(({ cells }) => cells.some(({ score }) => score !== null));
  const scenarios = hasCells ? cohort.scenarios : [];
  const line = (row: Row): Element => (
    <tr class={row.rank === 0 ? "script" : undefined}>
      <td class="rank">{words.rankText(row)}</td>
      <th scope="row">
        <ModelLink row={row} />
        <small>{factsText(row, apart)}</small>
        <Against row={row} comparisons={comparisons} />
      </th>
      {row.horizon && (
        <td class="horizon">
          <b>{horizonText(row.horizon)}</b>
          {row.horizon.interval && <small>95%: {horizonRangeText(row.horizon)}</small>}
        </td>
      )}
      <td class="score">
        <a href={`${visit.toModel(row.key)}#why`}>
          <b>{figure(row.score)}</b>/{row.max}
        </a>
        <Bar {...row} />
        {row.interval && <small>{words.rangeText(row.interval)}</small>}
      </td>
      {hasCard && <td class="card">{cardText(row)}</td>}
      {hasTracks && <td class="tokens">{words.tokensText(row.tokens)}</td>}
      {hasCost && <td class="cost">{costText(row)}</td>}
      <td class="basis">
        <Evidence row={row} />
      </td>
      {tracks.map((track) => (
        <td class="track">
          <Chart row={row} track={track} scale="small" />
        </td>
      ))}
      {scenarios.length > 0 &&
        row.cells.map((cell) => (
          <td class={words.shadeOf(cell)}>
            {cell.score !== null && <a href={visit.toModel(row.key, cell.scenario)}>{figure(cell.score)}</a>}
          </td>
        ))}
    </tr>
  );
  return (
    <div class="scroll">
      <table class={scenarios.length > MAX_WIDE_CELLS ? "board dense" : "board"}>
        <thead>
          <tr>
            <th>#</th>
            <th>Model</th>
            {hasTracks && (
              <th>
                <Term name="horizon">Horizon</Term>
              </th>
            )}
            <th class="scores">
              <Term name="score">Score</Term>, <Term name="interval">95% interval</Term>
            </th>
            {hasCard && <th>Fits a card of</th>}
            {hasTracks && <th>Tokens a trial</th>}
            {hasCost && <th>Cost a trial</th>}
            <th>Evidence</th>
            {tracks.map(({ name }) => (
              <th class="track">{name}</th>
            ))}
            {scenarios.map((id) => (
              <th class={marked.includes(id) ? "turned warning" : "turned"}>
                <a href={visit.toScenario(id)}>{marked.includes(id) ? `${oneLine(id)} *` : oneLine(id)}</a>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{rows.map(line)}</tbody>
      </table>
    </div>
  );
}
