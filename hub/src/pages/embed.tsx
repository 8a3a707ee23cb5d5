import type { Row } from "../../../core/ranking/rows.ts";
import { leaderboardSnippet } from "../../../core/report/embed.ts";
import { Badge } from "./parts/badge.tsx";
import { type Element, HiddenFields, Snippet } from "./parts/basics.tsx";
import { BoardChoices } from "./parts/choices.tsx";
import { Page } from "./parts/layout.tsx";
import { RowSelect } from "./parts/ranking.tsx";
import type { BoardView } from "./site.ts";
import { given, useVisit } from "./visit.ts";

const SUMMARY = "Pictures of the leaderboard and badges that stay up to date.";

/** `row` is the one whose badge is shown. */
export function EmbedPage({ board, row }: { board?: BoardView; row?: Row }): Element {
  const visit = useVisit();
  const { origin = "" } = visit.front;
  return (
    <Page title="Embed in a README" summary={SUMMARY}>
      <p class="lead">{SUMMARY} They follow the choices here. Click a snippet to select it.</p>
      {board && <BoardChoices {...board} />}
      <picture>
        <source media="(prefers-color-scheme: dark)" srcset={visit.to("/leaderboard.svg", { theme: "dark" })} />
        <img alt="The leaderboard" src={visit.to("/leaderboard.svg")} />
      </picture>
      <Snippet label="The leaderboard, in the reader's theme" text={leaderboardSnippet(origin, given(visit.carried))} />
      <Snippet label="As a PNG, for sites that show no SVG" text={origin + visit.to("/leaderboard.png")} />
      {board && row && (
        <>
          <h2 id="badge">A model's badge</h2>
          <form class="chooser" action="/embed#badge" autocomplete="off">
            <HiddenFields of={visit.carried} />
            <RowSelect label="Model" name="model" rows={board.rows} chosen={row} />
            <button type="submit">Show its badge</button>
          </form>
          <Badge cohort={board.cohort} row={row} />
        </>
      )}
    </Page>
  );
}
