import { type Context, Hono } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { utf8 } from "../../../core/record/json.ts";
import { THEMES } from "../../../core/report/theme.ts";
import { Problem, problemOf } from "../problem.ts";
import { type Filters, filtersOf } from "../views/filters.ts";
import { attemptPage } from "./attempt.tsx";
import { boardPage, emptyPage } from "./board.tsx";
import { gatherAttempt, gatherScenario, gatherSuite, gatherVersus } from "./gather.ts";
import { modelPage } from "./model.tsx";
import { type Page, renderPage } from "./parts/layout.tsx";
import { glossaryPage, problemPage } from "./plain.tsx";
import { scenarioPage } from "./scenario.tsx";
import { sideBySidePage } from "./side-by-side.tsx";
import type { Front, Site, Written } from "./site.ts";
import { STYLESHEET } from "./style.ts";
import { suitePage } from "./suite.tsx";
import { suspectsPage } from "./suspects.tsx";
import { trialPage } from "./trial.tsx";
import { versusPage } from "./versus.tsx";
import { Visit } from "./visit.ts";

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="${THEMES.light.accent}" d="M0 7h5v9H0zM5.5 1h5v15h-5zM11 10h5v6h-5z"/></svg>`;

export const pageHeaders = secureHeaders({
  // Whether a whole domain is HTTPS-only is for its owner to say.
  strictTransportSecurity: false,
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    formAction: ["'self'"],
    baseUri: ["'none'"],
    frameAncestors: ["'none'"],
  },
});

/** It reads nothing, since reading may be what failed. */
export function errorPage(c: Context, problem: Problem): Response {
  const visit = new Visit({ isHub: false, origin: "", filters: filtersOf({}), cohort: undefined });
  const html = renderPage(problemPage(problem), { cohorts: [], warnings: [] }, visit, new URL(c.req.url));
  return c.html(html, problem.status, { "cache-control": "no-store", ...problem.headers });
}

type Make = (request: { site: Site; filters: Filters; front: Front; c: Context }) => Promise<Page>;

const PAGES: Record<string, Make> = {
  "/": async ({ site, filters, front }) => {
    const cohort = await site.cohort(filters);
    return cohort ? boardPage(await site.board(cohort, filters), front) : emptyPage(front);
  },
  "/suite": async ({ site, filters, front }) => suitePage(await gatherSuite(site, filters), front),
  "/scenario": async ({ site, filters }) => scenarioPage(await gatherScenario(site, filters)),
  "/model": async ({ site, filters }) => modelPage(await site.model(filters)),
  "/submissions/:id": async ({ site, c }) => trialPage(await site.trial(c.req.param("id") ?? "")),
  "/submissions/:id/:scenario": async ({ site, c }) =>
    attemptPage(await gatherAttempt(site, c.req.param("id"), c.req.param("scenario"))),
  "/suspects": async ({ site, filters, front }) => {
    const cohort = await site.cohort(filters);
    return suspectsPage(cohort, cohort ? await site.suspects(cohort, filters) : { suspects: [], tooHard: [] }, front);
  },
  "/versus": async ({ site, filters, front }) => versusPage(await gatherVersus(site, filters), front),
  "/side-by-side": async ({ site, filters: { a, b, scenario } }) => {
    // One after the other: a parsed record can take many times its size.
    const [first, second] = [await gatherAttempt(site, a, scenario), await gatherAttempt(site, b, scenario)];
    if (first.of.trial.cohort.key !== second.of.trial.cohort.key)
      throw new Problem(400, "bad_query", "These trials are of different cohorts, so they do not compare.");
    return sideBySidePage(first, second);
  },
  "/glossary": async ({ site, filters }) => glossaryPage(await site.cohort(filters)),
};

/** The pages of a hub and of a results folder alike, and `more` of a site's own, by path. */
export function pageRoutes(openSite: () => Site | Promise<Site>, more: Record<string, Make> = {}): Hono {
  const app = new Hono().onError((error, c) => {
    const problem = problemOf(error);
    return c.req.header("accept")?.includes("json") ? problem.toResponse() : errorPage(c, problem);
  });
  const cached = { "cache-control": "public, max-age=3600" };
  app.get("/style.css", (c) => c.body(STYLESHEET, 200, { "content-type": "text/css; charset=utf-8", ...cached }));
  app.get("/icon.svg", (c) => c.body(ICON, 200, { "content-type": "image/svg+xml", ...cached }));
  for (const [path, make] of Object.entries({ ...PAGES, ...more })) {
    app.get(path, async (c) => {
      const filters = filtersOf(c.req.query());
      const site = await openSite();
      const origin = site.originOf(c.req.url);
      const write = async (): Promise<Written> => {
        const front = await site.front();
        const page = await make({ site, filters, front, c });
        const visit = new Visit({ isHub: site.kind === "hub", origin, filters, cohort: page.cohort?.key });
        return { body: utf8(renderPage(page, front, visit, new URL(c.req.url))) };
      };
      const { body } = await (path === "/" && site.keep
        ? site.keep(JSON.stringify([origin, filters]), write)
        : write());
      return c.body(body, 200, { "content-type": "text/html; charset=UTF-8" });
    });
  }
  return app;
}
