import { Hono } from "hono";
import { html } from "hono/html";
import { badgeMarkdown, leaderboardSnippet } from "../../../core/render/embed.ts";
import { THEMES } from "../../../core/render/theme.ts";
import { loadSubmission } from "../api.ts";
import { openDocument } from "../documents.ts";
import { type Hub, originOf } from "../hub.ts";
import { notFound, type Problem } from "../problem.ts";
import { submissionsOf } from "../store/read.ts";
import { evidenceOf, filtersOf, findRow, viewOf } from "../views.ts";
import { boardPage } from "./board.ts";
import { type Html, link, page, snippet } from "./layout.ts";
import { modelPage, TRIALS_A_PAGE } from "./model.ts";
import { STYLESHEET } from "./style.ts";
import { submissionPage } from "./submission.ts";
import { suspectsPage } from "./suspects.ts";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="${THEMES.light.accent}" d="M0 7h5v9H0zM5.5 1h5v15h-5zM11 10h5v6h-5z"/></svg>`;

export function errorPage({ status, message }: Problem): Html {
  return page(`Error ${status}`, undefined, html`<p>${message}</p>`);
}

export function pageRoutes(hub: Hub): Hono {
  const app = new Hono();
  const cached = { "cache-control": "public, max-age=3600" };
  app.get("/style.css", (c) => c.body(STYLESHEET, 200, { "content-type": "text/css", ...cached }));
  app.get("/icon.svg", (c) => c.body(ICON, 200, { "content-type": "image/svg+xml", ...cached }));

  app.get("/", async (c) => {
    const filters = filtersOf(c.req.query());
    return c.html(boardPage(await viewOf(hub, filters), filters));
  });

  app.get("/model", async (c) => {
    const filters = filtersOf(c.req.query());
    const view = await viewOf(hub, filters);
    const row = findRow(view, filters);
    if (!row || !view.board) throw notFound("model in this cohort");
    const { cohort } = view.board;
    const trials = await submissionsOf(hub.db(), cohort.key, row.key, {
      before: filters.before ?? Number.MAX_SAFE_INTEGER,
      limit: TRIALS_A_PAGE,
    });
    return c.html(modelPage({ row, rows: view.allRows, cohort, trials, origin: originOf(hub, c.req.url) }));
  });

  app.get("/submissions/:id", async (c) => {
    const { stored, body } = await loadSubmission(hub, c.req.param("id"));
    const { trial, record } = await openDocument(stored, body);
    return c.html(submissionPage(stored, trial, record));
  });

  app.get("/suspects", async (c) => {
    const filters = filtersOf(c.req.query());
    const { board } = await viewOf(hub, filters);
    return c.html(suspectsPage(board, board ? await evidenceOf(hub, board, filters.trust) : []));
  });

  app.get("/embed", async (c) => {
    const { board } = await viewOf(hub, filtersOf(c.req.query()));
    const [origin, cohort, model] = [
      originOf(hub, c.req.url),
      board?.cohort.key,
      board?.rows[0]?.model.name ?? "MODEL",
    ];
    const content = html`<p>Click a snippet to select it. The leaderboard also takes <code>vram</code>, <code>tier</code> and <code>trust</code>.</p>
<picture><source media="(prefers-color-scheme: dark)" srcset="${link("/leaderboard.svg", { cohort, theme: "dark" })}"><img alt="The leaderboard" src="${link("/leaderboard.svg", { cohort })}"></picture>
${snippet("The leaderboard, in the reader's theme", leaderboardSnippet(origin, cohort))}
<p><img alt="A badge" src="${link("/badge.svg", { cohort, model })}"></p>
${snippet("A model's badge", badgeMarkdown(origin, { cohort, model }))}`;
    return c.html(page("Embed in a README", cohort, content));
  });

  return app;
}
