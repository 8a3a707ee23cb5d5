import { eq, getTableColumns, gt, inArray } from "drizzle-orm";
import type { Verdict } from "../../../core/record/schema.ts";
import type { Bytes } from "../bytes.ts";
import { notFound } from "../problem.ts";
import type { Db } from "./db.ts";
import type { FlatTally } from "./flat-tally.ts";
import { documents, owners, submissions, verdicts } from "./schema.ts";

/** A libSQL server sends at most 10 MB in one answer, and bytes as base64. */
const PAGE_BYTES = 5_000_000;

/** A tally is as long as the names that a model made up, so no list of submissions holds it. */
export const { tally: _tally, ...LISTED_COLUMNS } = getTableColumns(submissions);

export type Submission = Omit<typeof submissions.$inferSelect, "tally"> & { ownerName: string; ownerHidden: boolean };

function withOwners(db: Db) {
  return db
    .select({ ...LISTED_COLUMNS, ownerName: owners.name, ownerHidden: owners.hidden })
    .from(submissions)
    .innerJoin(owners, eq(owners.key, submissions.owner));
}

export function findSubmission(db: Db, id: string): Promise<Submission | undefined> {
  return withOwners(db).where(eq(submissions.id, id)).get();
}

/** A submission with its document, unless it or its owner is hidden. */
export async function loadDocument(db: Db, id: string): Promise<{ stored: Submission; body: Bytes }> {
  const stored = await findSubmission(db, id);
  const isShown = stored && !stored.hidden && !stored.ownerHidden;
  const document = isShown && (await db.select().from(documents).where(eq(documents.id, id)).get());
  if (!document) throw notFound("submission");
  return { stored, body: document.body };
}

/** What the hub noted when it last scored a submission. */
export function findVerdicts(db: Db, id: string): Promise<{ results: Verdict[] | null; tally: FlatTally } | undefined> {
  return db
    .select({ results: verdicts.results, tally: submissions.tally })
    .from(submissions)
    .leftJoin(verdicts, eq(verdicts.id, submissions.id))
    .where(eq(submissions.id, id))
    .get();
}

/** The next of all submissions, hidden ones too: at most `limit`, and few enough to fit a Worker's memory. */
export async function documentsAfter(
  db: Db,
  after: number,
  limit: number,
): Promise<{ stored: Submission; body?: Bytes }[]> {
  const found = await withOwners(db).where(gt(submissions.seq, after)).orderBy(submissions.seq).limit(limit);
  let bytes = 0;
  const page = found.filter(({ size }, index) => {
    bytes += size;
    return index === 0 || bytes <= PAGE_BYTES;
  });
  const ids = page.map(({ id }) => id);
  const bodies = await db.select().from(documents).where(inArray(documents.id, ids));
  return page.map((stored) => ({ stored, body: bodies.find(({ id }) => id === stored.id)?.body }));
}
