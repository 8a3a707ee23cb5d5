import { Hono } from "hono";
import { cors } from "hono/cors";
import { MAX_ENVELOPE_BYTES } from "../../core/record/fit.ts";
import { RECORD_VERSIONS } from "../../core/record/schema.ts";
import { CHECKS_VERSION } from "../../core/tasks/score.ts";
import { suiteLabels } from "../../core/tasks/suites/catalog.ts";
import { adminRoutes } from "./admin.ts";
import { apiRoutes } from "./api.ts";
import type { Hub } from "./hub.ts";
import { ingestRoutes } from "./ingest.ts";
import { Memory } from "./memory.ts";
import { errorPage, pageHeaders } from "./pages/routes.ts";
import { badgeRoute, pngRoute, svgRoute } from "./pictures/routes.ts";
import { notFound, problemOf } from "./problem.ts";
import { hubPages } from "./site.ts";
import { upkeepOf } from "./store/upkeep.ts";

/** The hub, for any runtime. */
export function createApp(parts: Omit<Hub, "memory">): Hono {
  const hub: Hub = { ...parts, memory: new Memory() };
  const rest = new Hono();
  rest.use(pageHeaders);
  rest.use("/v1/*", cors({ allowMethods: ["GET"] }));
  rest.get("/healthz", async (c) => {
    const { rebuildDue } = await upkeepOf(hub.db());
    const limits = { bodyBytes: MAX_ENVELOPE_BYTES, uploadsPerHour: hub.config.uploadsPerHour };
    return c.json({
      status: "ok",
      recordVersions: RECORD_VERSIONS,
      suites: suiteLabels(),
      checksVersion: CHECKS_VERSION,
      rebuildDue,
      limits,
    });
  });
  rest
    .route("/v1", ingestRoutes(hub))
    .route("/v1", apiRoutes(hub))
    .route("/v1/admin", adminRoutes(hub))
    .route("/", hubPages(hub));
  rest.notFound(() => {
    throw notFound("page");
  });

  // The pictures take most requests, and pass no middleware.
  const app = new Hono()
    .get("/leaderboard.svg", svgRoute(hub))
    .get("/leaderboard.png", pngRoute(hub))
    .get("/badge.svg", badgeRoute(hub));
  app.notFound((c) => rest.fetch(c.req.raw));
  for (const router of [app, rest]) {
    router.onError((error, c) => {
      const problem = problemOf(error);
      const isPage = router === rest && !c.req.path.startsWith("/v1/") && c.req.header("accept")?.includes("text/html");
      return isPage ? errorPage(c, problem) : problem.toResponse();
    });
  }
  return app;
}
