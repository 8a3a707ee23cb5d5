import { z } from "zod";
import { TRUST_LEVELS } from "../../../core/ranking/tally.ts";
import type { Cohort } from "../../../core/ranking/trial.ts";
import { describeIssues } from "../../../core/record/json.ts";
import { badQuery } from "../problem.ts";

const Filters = z.object({
  cohort: z.string().max(64).optional(),
  /** A cohort by its names, where no key is given. */
  suite: z.string().max(200).optional(),
  tools: z.string().max(400).optional(),
  tier: z.string().max(200).optional(),
  trust: z
    .string()
    .transform((text) => [...new Set(text.split(/[\s,]+/))].sort())
    .pipe(z.array(z.enum(TRUST_LEVELS)))
    .optional(),
  vram: z
    .string()
    .transform((text) => Number(text.replace(/gi?b?$/i, "")))
    .pipe(z.number({ error: "a card's memory in GB, such as 8" }).min(1).max(1_024))
    .optional(),
  /** Words that a model's name must all have. */
  q: z.string().max(100).optional(),
  sort: z.enum(["score", "size", "cost"]).optional(),
  theme: z.enum(["light", "dark"]).default("light"),
  preview: z.literal("1").optional(),
  provisional: z.literal("all").optional(),
  model: z.string().max(400).optional(),
  quantization: z.string().max(200).optional(),
  settings: z.string().max(64).optional(),
  owner: z.string().max(100).optional(),
  scenario: z.string().max(200).optional(),
  /** The two rows, or the two trials, that are compared. */
  a: z.string().max(400).optional(),
  b: z.string().max(400).optional(),
  page: z.coerce.number({ error: "a page's number, from 1" }).int().min(1).max(1_000_000).default(1),
  before: z.coerce.number().int().min(1).optional(),
});
export type Filters = z.infer<typeof Filters>;

export type CohortName = Pick<Filters, "suite" | "tools">;

/** Whether a cohort has these names. A suite's may leave its version out. */
export function isNamed({ suite: name, suiteVersion, surface }: Cohort, { suite, tools }: CohortName): boolean {
  const labels = name === null ? [] : [name, `${name}@${suiteVersion}`];
  const among = (names: string[], given: string | undefined): boolean =>
    given === undefined || names.some((own) => own.toLowerCase() === given.toLowerCase());
  return among(labels, suite) && among([surface], tools);
}

/** A form sends its empty fields too. */
export function parseFilters(query: Record<string, string | undefined>): Filters {
  const given = Object.entries(query).map(([name, value]) => [name, value?.trim()]);
  const parsed = Filters.safeParse(Object.fromEntries(given.filter(([, value]) => value)));
  if (!parsed.success) throw badQuery(describeIssues(parsed.error));
  return parsed.data;
}
