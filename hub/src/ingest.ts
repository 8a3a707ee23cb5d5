import { Hono } from "hono";
import { parseOriginal } from "../../core/ranking/original.ts";
import { marksOf, verifyUpload } from "../../core/ranking/verify.ts";
import { audienceFor, openEnvelope, readEnvelope } from "../../core/record/envelope.ts";
import { parseDocument } from "../../core/record/json.ts";
import { createAuthenticator, OPERATOR, requireOperator } from "./auth.ts";
import { type Bytes, gzip, readBody } from "./bytes.ts";
import { scoreImports } from "./documents.ts";
import { type Hub, originOf } from "./hub.ts";
import { forbidden, logFailure, Problem } from "./problem.ts";
import { atomically, type Db, type Statement } from "./store/db.ts";
import { rankRows } from "./store/rank.ts";
import { findSubmission, type Submission } from "./store/read.ts";
import { rankWaitingRows } from "./store/upkeep.ts";
import { findMarked, insertSubmission, noteUpload, type Scored, type Sender } from "./store/write.ts";

const MAX_IMPORTED_RUNS = 1_000;

function hiddenOwner(): Problem {
  return forbidden("The hub's operator has hidden this owner.");
}

/** With a 422, a client goes on to its other records. */
function requireShown(existing: Submission, sender: Sender): void {
  if (existing.ownerHidden && existing.owner === sender.owner) throw hiddenOwner();
  if (existing.hidden || existing.ownerHidden)
    throw new Problem(422, "hidden", "The hub has this trial, and its operator has hidden it. It does not count.");
}

async function countUpload(db: Db, sender: Sender, uploadsPerHour: number): Promise<void> {
  const { uploads, hidden, resetsInS } = await noteUpload(db, sender, Date.now());
  if (hidden) throw hiddenOwner();
  if (uploads > uploadsPerHour) {
    throw new Problem(429, "too_many_uploads", `An owner may upload ${uploadsPerHour} records an hour.`, {
      "retry-after": String(resetsInS),
    });
  }
}

/** Stores a submission, or gives the one that is the same trial. The keys decide, so a race has one winner. */
async function storeSubmission(db: Db, scored: Scored, sender: Sender, bytes: Bytes): Promise<Submission | undefined> {
  const statements = insertSubmission(db, scored, sender, { body: await gzip(bytes), size: bytes.length });
  try {
    await atomically(db, statements);
    return undefined;
  } catch (error) {
    const marked = scored.trial.complete ? await findMarked(db, scored.marks) : undefined;
    const existing = await findSubmission(db, marked ?? scored.id);
    if (!existing) throw error;
    return existing;
  }
}

export function ingestRoutes(hub: Hub): Hono {
  const { config, cache } = hub;
  const authenticate = createAuthenticator(config, hub.fetchKeys);
  const app = new Hono();

  app.post("/submissions", async (c) => {
    const db = hub.db();
    const origin = originOf(hub, c.req.url);

    const bind = await authenticate(c.req);
    const bytes = await readBody(c.req.raw);
    const sealed = await readEnvelope(bytes);
    const sender = bind(audienceFor(origin, sealed.digest));
    const duplicate = (existing: Submission): Response => {
      requireShown(existing, sender);
      // A client pins its badge to the owner that it is told.
      const owner = existing.owner === sender.owner ? sender.owner : undefined;
      return c.json({ id: existing.id, url: `${origin}/submissions/${existing.id}`, owner, duplicate: true });
    };
    // Sending a folder again is how a failed upload is finished, so what is already here costs none of the allowance.
    const known = await findSubmission(db, sealed.digest);
    if (known) return openEnvelope(sealed).then(() => duplicate(known));
    await countUpload(db, sender, config.uploadsPerHour);
    const { record, trial } = await verifyUpload(sealed);
    const scored = { id: sealed.digest, trial, marks: marksOf(record) };
    const existing = await storeSubmission(db, scored, sender, bytes);
    if (existing) return duplicate(existing);

    const { total, max, complete, cohort, row } = trial;
    // It is stored whatever happens here, and a row that is left waiting is ranked by the next visitor.
    await rankRows(db, { cohort: cohort.key, row }).catch(logFailure);
    cache.clear();
    const counted = (await findSubmission(db, scored.id))?.counted;
    const answer = {
      id: scored.id,
      url: `${origin}/submissions/${scored.id}`,
      owner: sender.owner,
      duplicate: false,
      trust: sender.trust,
      cohort: cohort.key,
      total,
      max,
      complete,
      counted,
    };
    return c.json(answer, 201, { location: `/v1/submissions/${scored.id}` });
  });

  app.post("/imports", async (c) => {
    await requireOperator(c.req, config);
    const db = hub.db();
    const file = parseOriginal(parseDocument(await readBody(c.req.raw), "the file"));
    const runs = file.leaderboard.reduce((count, entry) => count + (entry.runs?.totals.length || 1), 0);
    if (runs > MAX_IMPORTED_RUNS)
      throw new Problem(413, "too_large", `A file may hold at most ${MAX_IMPORTED_RUNS} runs.`);
    const sender: Sender = { ...OPERATOR, trust: "imported" };
    await countUpload(db, sender, config.uploadsPerHour);
    const fresh = new Map<string, Statement[]>();
    const cohorts = new Set<string>();
    for (const entry of file.leaderboard) {
      const own = { ...file, leaderboard: [entry] };
      const text = JSON.stringify(own);
      const document = { body: await gzip(text), size: text.length };
      for (const scored of await scoreImports(own)) {
        cohorts.add(scored.trial.cohort.key);
        if (!(await findSubmission(db, scored.id)))
          fresh.set(scored.id, insertSubmission(db, scored, sender, document));
      }
    }
    await atomically(db, [...fresh.values()].flat());
    await rankWaitingRows(db).catch(logFailure);
    cache.clear();
    return c.json({ added: fresh.size, cohorts: [...cohorts] }, fresh.size > 0 ? 201 : 200);
  });

  return app;
}
