import { Hono } from "hono";
import { HEADROOM_BYTES } from "../../core/ranking/quantization.ts";
import { gunzip } from "./bytes.ts";
import { getChecksVersion } from "./documents.ts";
import { type Hub, originOf } from "./hub.ts";
import { groupFindings } from "./pages/suspects.tsx";
import { badQuery, notFound } from "./problem.ts";
import { COHORTS_A_PAGE, type CohortSummary } from "./store/cohorts.ts";
import type { HubRow } from "./store/figures.ts";
import { loadDocument } from "./store/read.ts";
import { findMarked } from "./store/write.ts";
import { parseFilters } from "./views/filters.ts";
import { loadCohort, loadCohorts, loadFront } from "./views/front.ts";
import { loadRowPage } from "./views/rows.ts";
import { loadSubmission } from "./views/submissions.ts";
import { loadMarkedScenarios, loadSuspects } from "./views/suspects.ts";

const MAX_MARKS = 300;

function rowJson({ model: { name, tier, ...conditions }, backer: _backer, stumped: _stumped, ...row }: HubRow): object {
  return { model: name, tier, ...row, rank: row.rank || null, conditions };
}

function cohortJson({ cohort, owners }: CohortSummary): object {
  return { ...cohort, owners };
}

/** The routes that anybody may read. */
export function apiRoutes(hub: Hub): Hono {
  const app = new Hono();

  app.get("/leaderboard", async (c) => {
    const filters = parseFilters(c.req.query());
    const shown = await loadCohort(hub, filters);
    const cohort = shown?.cohort;
    const [page, marked] = cohort
      ? await Promise.all([loadRowPage(hub, cohort, filters), loadMarkedScenarios(hub, cohort, filters)])
      : [];
    return c.json({
      cohort: shown ? cohortJson(shown) : null,
      headroomBytes: HEADROOM_BYTES,
      rows: page?.rows.map(rowJson) ?? [],
      suspectScenarios: marked ?? [],
      cohorts: (await loadFront(hub)).cohorts.map(cohortJson),
      nextPage: page?.hasMore ? filters.page + 1 : null,
    });
  });

  app.get("/cohorts", async (c) => {
    const { page } = parseFilters(c.req.query());
    const cohorts = await loadCohorts(hub, page);
    return c.json({ cohorts: cohorts.map(cohortJson), nextPage: cohorts.length < COHORTS_A_PAGE ? null : page + 1 });
  });

  app.get("/suspects", async (c) => {
    const filters = parseFilters(c.req.query());
    const shown = await loadCohort(hub, filters);
    const findings = groupFindings(await loadSuspects(hub, shown?.cohort, filters));
    return c.json({ cohort: shown ? cohortJson(shown) : null, ...findings });
  });

  app.get("/submissions/:id", async (c) => {
    const { stored, trial: whole } = await loadSubmission(hub, c.req.param("id"));
    const { descriptions: _text, row, ...trial } = whole;
    const { id, trust, owner, ownerName, source, receivedAt, counted } = stored;
    const origin = originOf(hub, c.req.url);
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
      checksVersion: getChecksVersion(stored) || null,
      url: `${origin}/submissions/${id}`,
      envelopeUrl: trust === "imported" ? null : `${origin}/v1/submissions/${id}/envelope`,
    });
  });

  app.get("/submissions/:id/envelope", async (c) => {
    const { stored, body } = await loadDocument(hub.db(), c.req.param("id"));
    if (stored.trust === "imported") throw notFound("envelope: an imported result has none");
    return c.body(await gunzip(body), 200, {
      "content-type": "application/json",
      "content-disposition": `attachment; filename="${stored.id}.json"`,
    });
  });

  app.get("/duplicates", async (c) => {
    const marks = (c.req.queries("mark") ?? []).map((mark) => mark.toLowerCase());
    if (marks.length === 0 || marks.length > MAX_MARKS)
      throw badQuery(`Give 1 to ${MAX_MARKS} trial, attempt or job ids, each as mark=ID.`);
    return c.json({ id: (await findMarked(hub.db(), marks)) ?? null });
  });

  return app;
}
