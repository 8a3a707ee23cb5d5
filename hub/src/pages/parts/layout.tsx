import type { Child } from "hono/jsx";
import { oneLine, plural } from "../../../../core/record/text.ts";
import { suiteName } from "../../../../core/report/cohort-names.ts";
import { cohortLabel } from "../../../../core/report/words.ts";
import { STYLESHEET_URL } from "../style.ts";
import { link, useVisit, type Visit, VisitContext } from "../visit.ts";
import { type Element, Joined, Notice } from "./basics.tsx";
import { Definitions } from "./term.tsx";

interface PageProps {
  title: string;
  /** For link previews and search results. */
  summary: string;
  /** For a page below the board: those between the two. */
  trail?: Child[];
  children: Child;
}

function Previews({ title, summary }: PageProps): Element {
  const visit = useVisit();
  return (
    <>
      <meta property="og:site_name" content="Comfy Arena" />
      <meta property="og:title" content={oneLine(title)} />
      <meta property="og:description" content={oneLine(summary)} />
      <meta property="og:image" content={visit.front.origin + visit.to("/leaderboard.png", { preview: 1 })} />
      <meta name="twitter:card" content="summary_large_image" />
    </>
  );
}

function Navigation(): Element {
  const visit = useVisit();
  return (
    <nav>
      <a href={visit.to("/")}>Comfy Arena</a>
      <a href={visit.to("/suite")}>Tasks</a>
      <a href={visit.to("/versus")}>Compare</a>
      <a href={visit.to("/suspects")}>Suspects</a>
      {visit.isHub && (
        <a class="hub" href="/owners">
          Owners
        </a>
      )}
      {visit.isHub && (
        <a class="hub" href={visit.to("/embed")}>
          Embed
        </a>
      )}
      <a href={visit.to("/glossary")}>Glossary</a>
    </nav>
  );
}

function UnderWay(): Element | null {
  const { folder } = useVisit().front;
  if (!folder) return null;
  return (
    <>
      <p class="notice" id="stale" hidden>
        This page is no longer up to date: the viewer has stopped, or the folder no longer has what it shows.
      </p>
      {folder.runs.map(({ cohort, attemptsLeft, mayStopEarly }) => (
        <p class="live" role="status">
          A run of <a href={link("/", { cohort: cohort.key })}>{oneLine(suiteName(cohort))}</a> is under way, with{" "}
          {mayStopEarly && "at most "}
          {plural(attemptsLeft, "attempt")} left.
        </p>
      ))}
    </>
  );
}

export function Page(page: PageProps): Element {
  const visit = useVisit();
  const board = visit.cohort && <a href={visit.to("/")}>{oneLine(cohortLabel(visit.cohort))}</a>;
  const { folder, warnings } = visit.front;
  return (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${oneLine(page.title)} · Comfy Arena`}</title>
        <meta name="description" content={oneLine(page.summary)} />
        {visit.isHub && <Previews {...page} />}
        {folder && <script type="module" src="/follow.js" />}
        <link rel="stylesheet" href={STYLESHEET_URL} />
        <link rel="icon" href="/icon.svg" />
      </head>
      <body>
        <Navigation />
        <main>
          {warnings.map((warning) => (
            <Notice>{oneLine(warning)}</Notice>
          ))}
          <UnderWay />
          {page.trail && (
            <p class="trail">
              <Joined parts={[board, ...page.trail]} by=" › " />
            </p>
          )}
          <h1>
            <bdi>{oneLine(page.title)}</bdi>
          </h1>
          {page.children}
        </main>
        <Definitions />
      </body>
    </html>
  );
}

export function renderPage(page: Element, visit: Visit): string {
  return `<!doctype html>${<VisitContext.Provider value={visit}>{page}</VisitContext.Provider>}`;
}
