import { type Context, Hono } from "hono";
import { html } from "hono/html";
import { badgeMarkdown, leaderboardSnippet } from "../../../core/render/embed.ts";
import { THEMES } from "../../../core/render/theme.ts";
import { type Hub, originOf } from "../hub.ts";
import type { Problem } from "../problem.ts";
import { boardFor } from "../views/board.ts";
import { type Filters, filtersOf } from "../views/filters.ts";
import { frontOf, shownFor } from "../views/front.ts";
import { modelFor } from "../views/models.ts";
import { leadersFor } from "../views/rows.ts";
import { submissionFor } from "../views/submissions.ts";
import { evidenceFor } from "../views/suspects.ts";
import { boardPage, cohortsPage } from "./board.ts";
import { type Html, link, type Page, page, render, snippet } from "./layout.ts";
import { modelPage } from "./model.ts";
import { STYLESHEET } from "./style.ts";
import { submissionPage } from "./submission.ts";
import { suspectsPage } from "./suspects.ts";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="${THEMES.light.accent}" d="M0 7h5v9H0zM5.5 1h5v15h-5zM11 10h5v6h-5z"/></svg>`;

export function errorPage({ status, message }: Problem): Html {
  return render(page(`Error ${status}`, undefined, html`<p>${message}</p>`));
}

export function pageRoutes(hub: Hub): Hono {
  const app = new Hono();
  const cached = { "cache-control": "public, max-age=3600" };
  app.get("/style.css", (c) => c.body(STYLESHEET, 200, { "content-type": "text/css", ...cached }));
  app.get("/icon.svg", (c) => c.body(ICON, 200, { "content-type": "image/svg+xml", ...cached }));

  const serve = (path: string, make: (filters: Filters, c: Context) => Promise<Page>): void => {
    app.get(path, async (c) => {
      const made = await make(filtersOf(c.req.query()), c);
      return c.html(render(made, (await frontOf(hub)).rebuildDue));
    });
  };

  serve("/", async (filters) => {
    const shown = await shownFor(hub, filters);
    return shown ? boardPage(await boardFor(hub, shown, filters), filters) : cohortsPage((await frontOf(hub)).cohorts);
  });

  serve("/model", async (filters, c) => modelPage(await modelFor(hub, filters), originOf(hub, c.req.url)));

  serve("/submissions/:id", async (_filters, c) => submissionPage(await submissionFor(hub, c.req.param("id") ?? "")));

  serve("/suspects", async (filters) => {
    const cohort = (await shownFor(hub, filters))?.cohort;
    return suspectsPage(cohort, await evidenceFor(hub, cohort, filters));
  });

  serve("/embed", async (filters, c) => {
    const shown = await shownFor(hub, filters);
    const [leader] = shown ? await leadersFor(hub, shown.cohort, filters) : [];
    const [origin, cohort, model] = [originOf(hub, c.req.url), shown?.cohort.key, leader?.model.name ?? "MODEL"];
    const content = html`<p>Click a snippet to select it. The leaderboard also takes <code>vram</code>, <code>tier</code> and <code>trust</code>. With <code>owner</code>, a badge shows one owner's own trials of their newest weights.</p>
<picture><source media="(prefers-color-scheme: dark)" srcset="${link("/leaderboard.svg", { cohort, theme: "dark" })}"><img alt="The leaderboard" src="${link("/leaderboard.svg", { cohort })}"></picture>
${snippet("The leaderboard, in the reader's theme", leaderboardSnippet(origin, cohort))}
<p><img alt="A badge" src="${link("/badge.svg", { cohort, model })}"></p>
${snippet("A model's badge", badgeMarkdown(origin, { cohort, model }))}`;
    return page("Embed in a README", cohort, content);
  });

  return app;
}
