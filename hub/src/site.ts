import type { Hono } from "hono";
import { type Hub, originOf } from "./hub.ts";
import { CohortsPage } from "./pages/board.tsx";
import { EmbedPage } from "./pages/embed.tsx";
import { OwnerPage, OwnersPage } from "./pages/owner.tsx";
import { pageRoutes, show } from "./pages/routes.tsx";
import type { Site } from "./pages/site.ts";
import { COHORTS_A_PAGE } from "./store/cohorts.ts";
import { listOwners, loadOwner } from "./store/owners.ts";
import { findLastChange, listCountedTrials } from "./store/trials.ts";
import { loadCohort, loadCohorts, loadFront } from "./views/front.ts";
import { loadModel, loadRow } from "./views/models.ts";
import { loadComparisons, loadLeaders, loadRowPage } from "./views/rows.ts";
import { loadAttempt, loadTrial } from "./views/submissions.ts";
import { loadMarkedScenarios, loadSuspectsApart } from "./views/suspects.ts";

const REBUILD_DUE = "A rebuild is due. Until the hub's operator has run it, some verdicts and rows may be out of date.";

/** A hub, as the pages see it. */
function createSite(hub: Hub): Site {
  return {
    async front(requestUrl) {
      const { cohorts, usual, rebuildDue } = await loadFront(hub);
      const isListed = cohorts.some(({ cohort }) => cohort.key === usual?.cohort.key);
      return {
        cohorts: (usual && !isListed ? [usual, ...cohorts] : cohorts).map(({ cohort }) => cohort),
        hasMoreCohorts: cohorts.length === COHORTS_A_PAGE,
        warnings: rebuildDue ? [REBUILD_DUE] : [],
        origin: originOf(hub, requestUrl),
      };
    },
    cachePage: (url, render) => hub.cache.getOrLoad(url, render, "pages"),
    cohort: async (filters) => (await loadCohort(hub, filters))?.cohort,
    async board(cohort, filters) {
      const [page, { rows: best }, comparisons, marked, changedAt] = await Promise.all([
        loadRowPage(hub, cohort, filters),
        loadRowPage(hub, cohort, { trust: filters.trust }),
        loadComparisons(hub, cohort, filters),
        loadMarkedScenarios(hub, cohort, filters),
        hub.cache.getOrLoad(`changed ${cohort.key}`, () => findLastChange(hub.db(), cohort)),
      ]);
      return { ...page, cohort, best, comparisons, marked, changedAt, unranked: [] };
    },
    row: (cohort, filters) => loadRow(hub, cohort, filters),
    model: (filters) => loadModel(hub, filters),
    trial: (id) => loadTrial(hub, id),
    attempt: (trial, scenario) => loadAttempt(hub, trial, scenario),
    counted: (cohort, { key }, filters) => listCountedTrials(hub.db(), cohort, key, filters.trust),
    suspects: (cohort, filters) => loadSuspectsApart(hub, cohort, filters),
  };
}

/** The shared pages, and those that only a hub has. */
export function hubPages(hub: Hub): Hono {
  const site = createSite(hub);
  return pageRoutes(() => site, {
    "/owner": async (_, { owner, before }) => show(OwnerPage, await loadOwner(hub.db(), owner, before)),
    "/owners": async (_, { page, q }) => show(OwnersPage, await listOwners(hub.db(), page, q)),
    "/cohorts": async (_, { page }) => {
      const cohorts = (await loadCohorts(hub, page)).map(({ cohort }) => cohort);
      return show(CohortsPage, { cohorts, hasMore: cohorts.length === COHORTS_A_PAGE });
    },
    "/embed": async (_, filters) => {
      const cohort = await site.cohort(filters);
      if (!cohort) return show(EmbedPage, {});
      const [board, row] = await Promise.all([
        site.board(cohort, filters),
        filters.model ? site.row(cohort, filters) : loadLeaders(hub, cohort, filters).then(([first]) => first),
      ]);
      return show(EmbedPage, { cohort, board, row });
    },
  });
}
