import { type Context, Hono, type MiddlewareHandler } from "hono";
import { accepts } from "hono/accepts";
import { secureHeaders } from "hono/secure-headers";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { THEMES } from "../../../core/report/theme.ts";
import { badQuery, toProblem } from "../problem.ts";
import { type Filters, parseFilters } from "../views/filters.ts";
import { AttemptPage, loadAttempted } from "./attempt.tsx";
import { BoardPage, EmptyPage } from "./board.tsx";
import { ModelPage } from "./model.tsx";
import type { Element } from "./parts/basics.tsx";
import { renderPage } from "./parts/layout.tsx";
import { GlossaryPage, ProblemPage } from "./plain.tsx";
import { loadScenario, ScenarioPage } from "./scenario.tsx";
import { SideBySidePage } from "./side-by-side.tsx";
import type { Site } from "./site.ts";
import { STYLESHEET } from "./style.ts";
import { loadSuite, SuitePage } from "./suite.tsx";
import { SuspectsPage } from "./suspects.tsx";
import { TrialPage } from "./trial.tsx";
import { loadVersus, VersusPage } from "./versus.tsx";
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
  const visit = new Visit(new URL(c.req.url), parseFilters({}), { cohorts: [], warnings: [] });
  const html = renderPage(<ProblemPage status={problem.status} message={problem.message} />, visit);
  return c.html(html, problem.status, { "cache-control": "no-store", ...problem.headers });
}

/** A page, and the cohort that its links keep to. */
interface Shown {
  page: Element;
  cohort?: Cohort;
}

type Make = (site: Site, filters: Filters, params: Record<string, string>) => Promise<Shown>;

export function show<View extends object>(Page: (view: View) => Element, view: View & { cohort?: Cohort }): Shown {
  return { page: <Page {...view} />, cohort: view.cohort };
}

const PAGES: Record<string, Make> = {
  "/": async (site, filters) => {
    const cohort = await site.cohort(filters);
    return cohort ? show(BoardPage, await site.board(cohort, filters)) : show(EmptyPage, {});
  },
  "/suite": async (site, filters) => show(SuitePage, await loadSuite(site, filters)),
  "/scenario": async (site, filters) => show(ScenarioPage, await loadScenario(site, filters)),
  "/model": async (site, filters) => show(ModelPage, await site.model(filters)),
  "/submissions/:id": async (site, _, { id = "" }) => show(TrialPage, await site.trial(id)),
  "/submissions/:id/:name": async (site, _, { id, name }) => show(AttemptPage, await loadAttempted(site, id, name)),
  "/suspects": async (site, filters) => {
    const cohort = await site.cohort(filters);
    return show(SuspectsPage, { cohort, ...(await site.suspects(cohort, filters)) });
  },
  "/versus": async (site, filters) => show(VersusPage, await loadVersus(site, filters)),
  "/side-by-side": async (site, filters) => {
    // One after the other: a parsed record can take many times its size.
    const a = await loadAttempted(site, filters.a, filters.scenario);
    const b = await loadAttempted(site, filters.b, filters.scenario);
    if (a.cohort.key !== b.cohort.key) throw badQuery("These trials are of different cohorts, so they do not compare.");
    return show(SideBySidePage, { cohort: a.cohort, a, b });
  },
  "/glossary": async (site, filters) => show(GlossaryPage, { cohort: await site.cohort(filters) }),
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
        const front = await site.front(c.req.url);
        const { page, cohort } = await make(site, filters, c.req.param());
        return renderPage(page, new Visit(new URL(c.req.url), filters, front, cohort));
      };
      return c.html(await (site.cachePage ? site.cachePage(c.req.url, render) : render()));
    });
  }
  return app;
}
