import { Hono } from "hono";
import { messageOf } from "../../core/record/errors.ts";
import { parseDocument } from "../../core/record/json.ts";
import { requireOperator } from "./auth.ts";
import { gunzip } from "./bytes.ts";
import { rescoreDocument } from "./documents.ts";
import type { Hub } from "./hub.ts";
import { badQuery, notFound, type Problem } from "./problem.ts";
import { atomically, type Db, type Statement } from "./store/db.ts";
import { documentsAfter } from "./store/read.ts";
import { catchUpStep } from "./store/upkeep.ts";
import { hideOwner, hideSubmission, rewriteSubmission } from "./store/write.ts";

const EXPORT_PAGE = 100;
const RESCORE_PAGE = 25;

function badCursor(): Problem {
  return badQuery("Pass the `next` of the previous page as `cursor`, or no cursor to begin.");
}

function parseCursor(cursor: string): number {
  if (!/^\d{1,15}$/.test(cursor)) throw badCursor();
  return Number(cursor);
}

async function rescorePage(db: Db, cursor: string): Promise<object> {
  const page = await documentsAfter(db, parseCursor(cursor), RESCORE_PAGE);
  const statements: Statement[] = [];
  const changed: string[] = [];
  const unreadable: { id: string; reason: string }[] = [];
  for (const { stored, body } of page) {
    try {
      const scored = await rescoreDocument(db, stored, body);
      statements.push(...rewriteSubmission(db, scored, stored.owner));
      if (scored.trial.total !== stored.brief.total) changed.push(stored.id);
    } catch (error) {
      unreadable.push({ id: stored.id, reason: messageOf(error) });
    }
  }
  await atomically(db, statements);
  const last = page.at(-1);
  return {
    rescored: page.length - unreadable.length,
    changed,
    unreadable,
    next: last ? `score:${last.stored.seq}` : "count:",
  };
}

/** The operator's routes. Those that walk the whole database do one page a request, so that a Worker can run them. */
export function adminRoutes(hub: Hub): Hono {
  const app = new Hono();
  app.use(async (c, next) => {
    await requireOperator(c.req, hub.config);
    await next();
    c.header("cache-control", "no-store");
    if (c.req.method !== "GET") hub.cache.clear();
  });

  app.on(["PUT", "DELETE"], "/submissions/:id/hidden", async (c) => {
    const [id, hidden] = [c.req.param("id"), c.req.method === "PUT"];
    if (!(await hideSubmission(hub.db(), id, hidden))) throw notFound("submission");
    return c.json({ id, hidden });
  });

  app.on(["PUT", "DELETE"], "/owners/:key/hidden", async (c) => {
    const [owner, hidden] = [c.req.param("key"), c.req.method === "PUT"];
    if (!/^(operator|github:\d+)$/.test(owner))
      throw badQuery("An owner is `github:ID` or `operator`, as a submission's JSON gives it.");
    await hideOwner(hub.db(), owner, hidden);
    return c.json({ owner, hidden });
  });

  app.get("/export", async (c) => {
    const page = await documentsAfter(hub.db(), parseCursor(c.req.query("cursor") || "0"), EXPORT_PAGE);
    const submissions = [];
    for (const { stored, body } of page) {
      const { id, owner, ownerName, ownerHidden, trust, source, receivedAt, hidden } = stored;
      const document = body ? parseDocument(await gunzip(body), "a stored document") : null;
      submissions.push({ id, owner, ownerName, ownerHidden, trust, source, receivedAt, hidden, document });
    }
    return c.json({ exportVersion: 1, submissions, next: page.at(-1)?.stored.seq.toString() ?? null });
  });

  app.post("/rebuild", async (c) => {
    const [, phase, cursor = ""] = (c.req.query("cursor") || "score:0").match(/^(score|count):(.*)$/) ?? [];
    if (!phase) throw badCursor();
    if (phase === "score") return c.json(await rescorePage(hub.db(), cursor));
    const { recounted, isDone } = await catchUpStep(hub.db());
    return c.json({ recounted, next: isDone ? null : "count:" });
  });

  return app;
}
