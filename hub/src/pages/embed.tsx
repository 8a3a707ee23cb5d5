import { badgeMarkdown, leaderboardSnippet } from "../../../core/report/embed.ts";
import { type Element, Snippet } from "./parts/basics.tsx";
import { BoardChoices } from "./parts/choices.tsx";
import type { Page } from "./parts/layout.tsx";
import type { BoardView } from "./site.ts";
import { given, link, useVisit } from "./visit.ts";

const SUMMARY = "Pictures of the leaderboard and badges that stay up to date.";

interface Embeddable {
  board: BoardView | undefined;
  /** The model whose badge is the example. */
  leader: string | undefined;
}

function Embed({ board, leader = "MODEL" }: Embeddable): Element {
  const visit = useVisit();
  const { origin } = visit;
  const badge = { cohort: board?.cohort.key, model: leader, trust: visit.filters.trust?.join() };
  return (
    <>
      <p class="lead">{SUMMARY} They follow the choices here. Click a snippet to select it.</p>
      {board && <BoardChoices {...board} />}
      <picture>
        <source media="(prefers-color-scheme: dark)" srcset={visit.to("/leaderboard.svg", { theme: "dark" })} />
        <img alt="The leaderboard" src={visit.to("/leaderboard.svg")} />
      </picture>
      <Snippet label="The leaderboard, in the reader's theme" text={leaderboardSnippet(origin, given(visit.carried))} />
      <Snippet label="As a PNG, for sites that show no SVG" text={origin + visit.to("/leaderboard.png")} />
      <h2>A model's badge</h2>
      <img alt="A badge" src={link("/badge.svg", badge)} />
      <Snippet label="Markdown" text={badgeMarkdown(origin, badge)} />
      <p class="muted">
        Each model's page has its own badge, and one for each owner that no other owner's upload changes.
      </p>
    </>
  );
}

export function embedPage(view: Embeddable): Page {
  return { title: "Embed in a README", summary: SUMMARY, cohort: view.board?.cohort, content: <Embed {...view} /> };
}
