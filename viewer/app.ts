import { Hono } from "hono";
import { createPageHeaders, pageRoutes, respondWithError } from "../hub/src/pages/routes.tsx";
import { forbidden, notFound } from "../hub/src/problem.ts";
import { Folder } from "./folder.ts";
import { FOLLOW_SCRIPT } from "./follow.ts";
import { leaderboardRoutes } from "./leaderboard.ts";
import { pictureRoutes } from "./pictures.ts";
import { folderSite } from "./site.ts";

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

/** The pages over a results folder. */
export function createViewer(out: string): Hono {
  const folder = new Folder(out);
  const app = new Hono();
  app.use(createPageHeaders({ scriptSrc: ["'self'"], connectSrc: ["'self'"] }), (c, next) => {
    // A web page can point a name of its own at this machine, and would then be allowed to read the transcripts.
    if (LOOPBACK.includes(new URL(c.req.url).hostname)) return next();
    throw forbidden("The viewer answers only at 127.0.0.1 and localhost.");
  });
  app.get("/follow.js", (c) => c.body(FOLLOW_SCRIPT, 200, { "content-type": "text/javascript; charset=utf-8" }));
  app.route("/", pictureRoutes(out));
  app.route("/", leaderboardRoutes(folder));
  app.route(
    "/",
    pageRoutes(async () => folderSite(out, folder, await folder.read())),
  );
  app.notFound((c) => respondWithError(notFound("page"), c)).onError(respondWithError);
  return app;
}
