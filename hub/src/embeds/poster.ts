import { plural } from "../../../core/record/text.ts";
import { POSTER_ROWS, type Poster, posterOf } from "../../../core/report/poster.ts";
import { fitText } from "../../../core/report/words.ts";
import type { Hub } from "../hub.ts";
import { FEATURED_A_BACKER } from "../store/rank.ts";
import type { Filters } from "../views/filters.ts";
import { loadCohort } from "../views/front.ts";
import { isFiltered, loadLeaders, loadRowPage } from "../views/rows.ts";
import { loadMarkedScenarios } from "../views/suspects.ts";

/** Sites crop a link's picture to about twice as wide as high, and keep its middle. */
const PREVIEW_ROWS = 6;
const METHOD = "Median of the owners' means. Provisional: one owner's word. Reproduced: independent owners agree.";
const IMPORTED = "These scores are as the original arena reported them. They have no evidence that could be checked.";

/** What the leaderboard's SVG and PNG show for a query. */
export async function posterFor(hub: Hub, filters: Filters): Promise<Poster> {
  const { tier, trust, vram, provisional } = filters;
  const shown = await loadCohort(hub, filters);
  if (!shown) return posterOf(undefined, { notes: [METHOD] });
  const { cohort } = shown;
  const selection = { tier, trust, vram };
  const [leaders, marked] = await Promise.all([
    provisional ? (await loadRowPage(hub, cohort, selection)).rows : loadLeaders(hub, cohort, selection),
    loadMarkedScenarios(hub, cohort, selection),
  ]);
  const rows = leaders.slice(0, filters.preview ? PREVIEW_ROWS : POSTER_ROWS);
  const matching = isFiltered(selection) ? await loadRowPage(hub, cohort, selection) : undefined;
  const more = (matching?.rows.length ?? shown.rows) - rows.length;
  const left = `${matching?.hasMore ? "Over " : ""}${plural(more, "more model")} not shown.`;
  const limit = `An owner has at most ${FEATURED_A_BACKER} rows here that nobody has reproduced.`;
  const isImported = cohort.kind === "imported";
  const notes = [
    more > 0 && (provisional || isImported ? left : `${left} ${limit}`),
    isImported ? IMPORTED : METHOD,
    // The row's own word for it: a visitor's would let a link put any text in the hub's picture.
    tier && rows[0] && `Tier: ${rows[0].model.tier}.`,
    trust && `Only ${trust.join(" and ")} uploads.`,
    vram && fitText(vram),
  ];
  return posterOf({ cohort, rows, marked }, { notes: notes.filter((note) => typeof note === "string") });
}
