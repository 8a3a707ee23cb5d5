import { Hono } from "hono";
import { markedScenarios } from "../../core/ranking/board.ts";
import { HEADROOM_BYTES } from "../../core/ranking/quantization.ts";
import { gunzip } from "./bytes.ts";
import { openDocument } from "./documents.ts";
import { type Hub, originOf } from "./hub.ts";
import { notFound, Problem } from "./problem.ts";
import { bodiesOf, findSubmission, type Stored } from "./store/read.ts";
import { findMarked } from "./store/write.ts";
import { evidenceOf, filtersOf, viewOf } from "./views.ts";

const MAX_MARKS = 300;

export async function loadSubmission(hub: Hub, id: string): Promise<{ stored: Stored; body: Uint8Array<ArrayBuffer> }> {
  const db = hub.db();
  const stored = await findSubmission(db, id);
  const body = stored && !stored.hidden && !stored.ownerHidden ? (await bodiesOf(db, [id])).get(id) : undefined;
  if (!stored || !body) throw notFound("submission");
  return { stored, body };
}

/** The routes that anybody may read. */
export function apiRoutes(hub: Hub): Hono {
  const app = new Hono();

  app.get("/leaderboard", async (c) => {
    const { board, cohorts } = await viewOf(hub, filtersOf(c.req.query()));
    const rows = board?.rows.map(({ model: { name, tier, ...conditions }, ...row }) => ({
      model: name,
      tier,
      ...row,
      conditions,
    }));
    return c.json({
      cohort: board?.cohort ?? null,
      headroomBytes: HEADROOM_BYTES,
      rows: rows ?? [],
      suspectScenarios: board ? markedScenarios(board) : [],
      cohorts,
    });
  });

  app.get("/suspects", async (c) => {
    const filters = filtersOf(c.req.query());
    const { board } = await viewOf(hub, filters);
    const found = board ? await evidenceOf(hub, board, filters.trust) : [];
    const [suspects, ruleOnly] = [true, false].map((wanted) => found.filter(({ marked }) => marked === wanted));
    return c.json({ cohort: board?.cohort ?? null, suspects, ruleOnly, tooHard: board?.tooHard ?? [] });
  });

  app.get("/submissions/:id", async (c) => {
    const { stored, body } = await loadSubmission(hub, c.req.param("id"));
    const { descriptions: _text, row, ...trial } = (await openDocument(stored, body)).trial;
    const { id, trust, owner, ownerName, source, receivedAt, counted } = stored;
    const origin = originOf(hub, c.req.url);
    const links = {
      url: `${origin}/submissions/${id}`,
      envelopeUrl: trust === "imported" ? null : `${origin}/v1/submissions/${id}/envelope`,
    };
    return c.json({
      ...trial,
      id,
      trialId: trial.id,
      row,
      trust,
      owner,
      ownerName,
      source,
      receivedAt,
      counted,
      ...links,
    });
  });

  app.get("/submissions/:id/envelope", async (c) => {
    const { stored, body } = await loadSubmission(hub, c.req.param("id"));
    if (stored.trust === "imported") throw notFound("envelope: an imported result has none");
    return c.body(await gunzip(body), 200, {
      "content-type": "application/json",
      "content-disposition": `attachment; filename="${stored.id}.json"`,
    });
  });

  app.get("/duplicates", async (c) => {
    const marks = c.req.queries("mark") ?? [];
    if (marks.length === 0 || marks.length > MAX_MARKS)
      throw new Problem(400, "bad_query", `Give 1 to ${MAX_MARKS} trial, attempt or job ids, each as mark=ID.`);
    return c.json({
      id:
        (await findMarked(
          hub.db(),
          marks.map((mark) => mark.toLowerCase()),
        )) ?? null,
    });
  });

  return app;
}
