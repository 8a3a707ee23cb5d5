import { z } from "zod";
import { type Board, boardOf } from "../../core/ranking/board.ts";
import { fits } from "../../core/ranking/quantization.ts";
import { type Row, rank } from "../../core/ranking/rows.ts";
import type { Suspect } from "../../core/ranking/suspects.ts";
import { type Standing, TRUST_LEVELS } from "../../core/ranking/tally.ts";
import { normalName } from "../../core/ranking/trial.ts";
import { describeIssues } from "../../core/record/json.ts";
import { fileNameOf } from "../../core/record/text.ts";
import type { Hub } from "./hub.ts";
import { notFound, Problem } from "./problem.ts";
import { examplesOf, findCohort, type Listed, listCohorts, standingsOf } from "./store/read.ts";

const MAX_SUSPECTS = 20;

const Filters = z.object({
  cohort: z.string().max(64).optional(),
  tier: z.string().max(200).optional(),
  trust: z
    .string()
    .transform((text) => [...new Set(text.split(/[\s,]+/))].sort())
    .pipe(z.array(z.enum(TRUST_LEVELS)))
    .optional(),
  vram: z
    .string()
    .transform((text) => Number(text.replace(/\s*gi?b?$/i, "")))
    .pipe(z.number({ error: "a card's memory in GB, such as 8" }).min(1).max(1_024))
    .optional(),
  theme: z.enum(["light", "dark"]).default("light"),
  model: z.string().max(400).optional(),
  quantization: z.string().max(200).optional(),
  before: z.coerce.number().int().min(1).optional(),
});
export type Filters = z.infer<typeof Filters>;

/** A form sends its empty fields too. */
export function filtersOf(query: Record<string, string | undefined>): Filters {
  const given = Object.entries(query).map(([name, value]) => [name, value?.trim()]);
  const parsed = Filters.safeParse(Object.fromEntries(given.filter(([, value]) => value)));
  if (!parsed.success) throw new Problem(400, "bad_query", describeIssues(parsed.error));
  return parsed.data;
}

export interface View {
  cohorts: Listed[];
  /** Undefined on a hub that has ranked nothing. */
  board: Board | undefined;
  /** The rows before the tier and VRAM filters, and the standings that they come from. */
  allRows: Row[];
  standings: Standing[];
}

/** Anybody can make a suite folder, and nobody else can see its tasks, so it is the default only if the operator says. */
function defaultCohort(cohorts: Listed[], chosen: string | undefined): Listed | undefined {
  const known = cohorts.filter(({ folder }) => !folder);
  const ofKind = (kind: Listed["kind"]): Listed | undefined => known.find((cohort) => cohort.kind === kind);
  return cohorts.find(({ key }) => key === chosen) ?? ofKind("real") ?? ofKind("sandbox") ?? known[0];
}

export async function viewOf(hub: Hub, { cohort: key, trust, tier, vram }: Filters): Promise<View> {
  const { memory } = hub;
  const cohorts = await memory.recall("cohorts", () => listCohorts(hub.db()));
  const unranked = async (wanted: string) =>
    (await memory.recall(`cohort ${wanted}`, () => findCohort(hub.db(), wanted)))?.about;
  const cohort = key
    ? (cohorts.find((item) => item.key === key) ?? (await unranked(key)))
    : defaultCohort(cohorts, hub.config.cohort);
  if (key && !cohort) throw notFound("cohort");
  if (!cohort) return { cohorts, board: undefined, allRows: [], standings: [] };

  const all = await memory.recall(`standings ${cohort.key}`, () => standingsOf(hub.db(), cohort.key));
  const standings = all.filter((standing) => !trust || trust.some((level) => level === standing.trust));
  const whole = await memory.recall(`board ${cohort.key} ${trust}`, async () => boardOf(cohort, standings));
  const isWanted = (row: Row): boolean =>
    (!tier || row.model.tier.toLowerCase() === tier.toLowerCase()) && (!vram || fits(row, vram));
  return { cohorts, board: { ...whole, rows: rank(whole.rows.filter(isWanted)) }, allRows: whole.rows, standings };
}

/** The row that a key or a name means. Of several with one name, the one with most owners, else the oldest. */
export function findRow({ allRows, standings }: View, { model = "", quantization }: Filters): Row | undefined {
  const age = ({ key }: Row): number => standings.findIndex(({ row }) => row === key);
  const named = new Set(
    standings.filter((standing) => normalName(standing.model.name) === normalName(model)).map(({ row }) => row),
  );
  return allRows
    .filter((row) => row.key === model || named.has(row.key))
    .filter((row) => !quantization || row.model.quantization?.toLowerCase() === quantization.toLowerCase())
    .sort((a, b) => b.owners - a.owners || age(a) - age(b))[0];
}

export interface Evidenced extends Suspect {
  /** Null for a tool that does not exist. */
  description: string | null;
  transcripts: { model: string; url: string }[];
}

/** A board's first suspects, each with its tool's description and some transcripts. */
export function evidenceOf(
  hub: Hub,
  { cohort, suspects }: Board,
  trust: Filters["trust"],
): Evidenced[] | Promise<Evidenced[]> {
  return hub.memory.recall(`suspects ${cohort.key} ${trust}`, async () => {
    const db = hub.db();
    const descriptions = new Map(Object.entries((await findCohort(db, cohort.key))?.descriptions ?? {}));
    const explain = async (suspect: Suspect): Promise<Evidenced> => ({
      ...suspect,
      description: descriptions.get(suspect.tool) ?? null,
      transcripts: (await examplesOf(db, cohort.key, suspect)).map(({ id, model }) => ({
        model: model.name,
        url: `/submissions/${id}#${fileNameOf(suspect.scenario)}`,
      })),
    });
    return Promise.all(suspects.slice(0, MAX_SUSPECTS).map(explain));
  });
}
