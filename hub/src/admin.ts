import { Hono } from "hono";
import { messageOf } from "../../core/record/errors.ts";
import { parseDocument } from "../../core/record/json.ts";
import { requireOperator } from "./auth.ts";
import { gunzip } from "./bytes.ts";
import { rescoreDocument } from "./documents.ts";
import type { Hub } from "./hub.ts";
import { notFound, Problem } from "./problem.ts";
import { atomically, type Db, type Statement } from "./store/db.ts";
import { bodiesOf, pageAfter, type Submission } from "./store/read.ts";
import { catchUpStep } from "./store/upkeep.ts";
import { hideOwner, hideSubmission, rewriting } from "./store/write.ts";

const EXPORT_PAGE = 100;
const RESCORE_PAGE = 25;

function badCursor(): Problem {
  return new Problem(400, "bad_query", "Pass the `next` of the previous page as `cursor`, or no cursor to begin.");
}

async function documentsAfter(
  db: Db,
  cursor: string,
  limit: number,
): Promise<{ stored: Submission; body?: Uint8Array<ArrayBuffer> }[]> {
  if (!/^\d{1,15}$/.test(cursor)) throw badCursor();
  const page = await pageAfter(db, Number(cursor), limit);
  const bodies = await bodiesOf(
    db,
    page.map(({ id }) => id),
  );
  return page.map((stored) => ({ stored, body: bodies.get(stored.id) }));
}

async function rescorePage(db: Db, cursor: string): Promise<object> {
  const page = await documentsAfter(db, cursor, RESCORE_PAGE);
  const statements: Statement[] = [];
  const [changed, unreadable]: [string[], { id: string; reason: string }[]] = [[], []];
  for (const { stored, body } of page) {
    try {
      const scored = await rescoreDocument(db, stored, body);
      statements.push(...rewriting(db, scored, stored.owner));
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

async function recountPage(db: Db): Promise<object> {
  const { recounted, isDone } = await catchUpStep(db);
  return { recounted, next: isDone ? null : "count:" };
}

/** The operator's routes. Those that walk the whole database do one page a request, so that a Worker can run them. */
export function adminRoutes(hub: Hub): Hono {
  const app = new Hono();
  app.use(async (c, next) => {
    await requireOperator(c.req, hub.config);
    await next();
    c.header("cache-control", "no-store");
    if (c.req.method !== "GET") hub.memory.forget();
  });

  app.on(["PUT", "DELETE"], "/submissions/:id/hidden", async (c) => {
    const [id, hidden] = [c.req.param("id"), c.req.method === "PUT"];
    if (!(await hideSubmission(hub.db(), id, hidden))) throw notFound("submission");
    return c.json({ id, hidden });
  });

  app.on(["PUT", "DELETE"], "/owners/:key/hidden", async (c) => {
    const [owner, hidden] = [c.req.param("key"), c.req.method === "PUT"];
    if (!/^(operator|github:\d+)$/.test(owner))
      throw new Problem(400, "bad_query", "An owner is `github:ID` or `operator`, as a submission's JSON gives it.");
    await hideOwner(hub.db(), owner, hidden);
    return c.json({ owner, hidden });
  });

  app.get("/export", async (c) => {
    const page = await documentsAfter(hub.db(), c.req.query("cursor") || "0", EXPORT_PAGE);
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
    return c.json(await (phase === "score" ? rescorePage : recountPage)(hub.db(), cursor));
  });

  return app;
}
