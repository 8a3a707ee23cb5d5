import { type Context, Hono, type MiddlewareHandler } from "hono";
import { accepts } from "hono/accepts";
import { secureHeaders } from "hono/secure-headers";
import { THEMES } from "../../../core/report/theme.ts";
import { badQuery, toProblem } from "../problem.ts";
import { type Filters, parseFilters } from "../views/filters.ts";
import { attemptPage } from "./attempt.tsx";
import { boardPage, emptyPage } from "./board.tsx";
import { gatherAttempt, gatherScenario, gatherSuite, gatherVersus } from "./gather.ts";
import { modelPage } from "./model.tsx";
import { type Page, renderPage } from "./parts/layout.tsx";
import { glossaryPage, problemPage } from "./plain.tsx";
import { scenarioPage } from "./scenario.tsx";
import { sideBySidePage } from "./side-by-side.tsx";
import type { Site } from "./site.ts";
import { STYLESHEET } from "./style.ts";
import { suitePage } from "./suite.tsx";
import { suspectsPage } from "./suspects.tsx";
import { trialPage } from "./trial.tsx";
import { versusPage } from "./versus.tsx";
import { Visit } from "./visit.ts";

const HTML = "text/html";
const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path fill="${THEMES.light.accent}" d="M0 7h5v9H0zM5.5 1h5v15h-5zM11 10h5v6h-5z"/></svg>`;

/** A page may load its site's styles and pictures, and what is `allowed` beside them. */
export function createPageHeaders(allowed: Record<string, string[]> = {}): MiddlewareHandler {
  return secureHeaders({
    // Whether a whole domain is HTTPS-only is for its owner to say.
    strictTransportSecurity: false,
    contentSecurityPolicy: {
      defaultSrc: ["'none'"],
      styleSrc: ["'self'"],
      imgSrc: ["'self'"],
      formAction: ["'self'"],
      baseUri: ["'none'"],
      frameAncestors: ["'none'"],
      ...allowed,
    },
  });
}

/** As a page, but for the API and a client that asks for JSON. It reads nothing, since reading may be what failed. */
export function respondWithError(error: Error, c: Context): Response {
  const problem = toProblem(error);
  const type = accepts(c, {
    header: "Accept",
    supports: [HTML, "application/json", "application/problem+json"],
    default: HTML,
  });
  if (type !== HTML || /^\/(v1\/|healthz)/.test(c.req.path)) return problem.toResponse();
  const [url, front] = [new URL(c.req.url), { cohorts: [], warnings: [] }];
  const visit = new Visit({ isHub: false, origin: "", url, filters: parseFilters({}), front, cohort: undefined });
  return c.html(renderPage(problemPage(problem), visit), problem.status, {
    "cache-control": "no-store",
    ...problem.headers,
  });
}

type Make = (request: { site: Site; filters: Filters; c: Context }) => Promise<Page>;

const PAGES: Record<string, Make> = {
  "/": async ({ site, filters }) => {
    const cohort = await site.cohort(filters);
    return cohort ? boardPage(await site.board(cohort, filters)) : emptyPage();
  },
  "/suite": async ({ site, filters }) => suitePage(await gatherSuite(site, filters)),
  "/scenario": async ({ site, filters }) => scenarioPage(await gatherScenario(site, filters)),
  "/model": async ({ site, filters }) => modelPage(await site.model(filters)),
  "/submissions/:id": async ({ site, c }) => trialPage(await site.trial(c.req.param("id") ?? "")),
  "/submissions/:id/:scenario": async ({ site, c }) => {
    const attempted = await gatherAttempt(site, c.req.param("id"), c.req.param("scenario"));
    return attemptPage(attempted, site.peers?.(attempted.of, attempted.scenario) ?? []);
  },
  "/suspects": async ({ site, filters }) => {
    const cohort = await site.cohort(filters);
    return suspectsPage(cohort, cohort ? await site.suspects(cohort, filters) : { suspects: [], tooHard: [] });
  },
  "/versus": async ({ site, filters }) => versusPage(await gatherVersus(site, filters)),
  "/side-by-side": async ({ site, filters: { a, b, scenario } }) => {
    // One after the other: a parsed record can take many times its size.
    const [first, second] = [await gatherAttempt(site, a, scenario), await gatherAttempt(site, b, scenario)];
    if (first.of.trial.cohort.key !== second.of.trial.cohort.key)
      throw badQuery("These trials are of different cohorts, so they do not compare.");
    return sideBySidePage(first, second);
  },
  "/glossary": async ({ site, filters }) => glossaryPage(await site.cohort(filters)),
};

/** The pages of a hub and of a results folder alike, and `more` of a site's own, by path. */
export function pageRoutes(openSite: () => Site | Promise<Site>, more: Record<string, Make> = {}): Hono {
  const app = new Hono();
  const cached = { "cache-control": "public, max-age=3600" };
  app.get("/style.css", (c) => c.body(STYLESHEET, 200, { "content-type": "text/css; charset=utf-8", ...cached }));
  app.get("/icon.svg", (c) => c.body(ICON, 200, { "content-type": "image/svg+xml", ...cached }));
  for (const [path, make] of Object.entries({ ...PAGES, ...more })) {
    app.get(path, async (c) => {
      const filters = parseFilters(c.req.query());
      const site = await openSite();
      const render = async (): Promise<string> => {
        const front = await site.front();
        const page = await make({ site, filters, c });
        const [isHub, origin, url] = [site.kind === "hub", site.originOf(c.req.url), new URL(c.req.url)];
        return renderPage(page, new Visit({ isHub, origin, url, filters, front, cohort: page.cohort?.key }));
      };
      return c.html(await (site.cachePage ? site.cachePage(c.req.url, render) : render()));
    });
  }
  return app;
}
