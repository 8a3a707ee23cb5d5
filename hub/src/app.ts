import { Hono } from "hono";
import { cors } from "hono/cors";
import { MAX_ENVELOPE_BYTES } from "../../core/record/fit.ts";
import { RECORD_VERSIONS } from "../../core/record/schema.ts";
import { CHECKS_VERSION } from "../../core/tasks/score.ts";
import { suiteLabels } from "../../core/tasks/suites/catalog.ts";
import { adminRoutes } from "./admin.ts";
import { apiRoutes } from "./api.ts";
import { Cache } from "./cache.ts";
import { embedRoutes } from "./embeds/routes.ts";
import type { Hub } from "./hub.ts";
import { ingestRoutes } from "./ingest.ts";
import { createPageHeaders, respondWithError } from "./pages/routes.tsx";
import { notFound } from "./problem.ts";
import { hubPages } from "./site.ts";
import { checkUpkeep } from "./store/upkeep.ts";

/** The hub, for any runtime. */
export function createApp(parts: Omit<Hub, "cache">): Hono {
  const hub: Hub = { ...parts, cache: new Cache() };
  const rest = new Hono();
  rest.use(createPageHeaders());
  rest.use("/v1/*", cors({ allowMethods: ["GET"] }));
  rest
    .get("/healthz", async (c) =>
      c.json({
        status: "ok",
        recordVersions: RECORD_VERSIONS,
        suites: suiteLabels(),
        checksVersion: CHECKS_VERSION,
        rebuildDue: (await checkUpkeep(hub.db())).rebuildDue,
        limits: { bodyBytes: MAX_ENVELOPE_BYTES, uploadsPerHour: hub.config.uploadsPerHour },
      }),
    )
    .route("/v1", ingestRoutes(hub))
    .route("/v1", apiRoutes(hub))
    .route("/v1/admin", adminRoutes(hub))
    .route("/", hubPages(hub));
  rest.notFound((c) => respondWithError(notFound("page"), c)).onError(respondWithError);

  // The pictures take most requests, and pass no middleware.
  return embedRoutes(hub).notFound((c) => rest.fetch(c.req.raw));
}
