import { z } from "zod";
import { localBoards } from "../../ranking/board.ts";
import type { Row } from "../../ranking/rows.ts";
import { byMerit } from "../../ranking/trial.ts";
import { figure, plural } from "../../record/text.ts";
import { bullets, plain, section, table } from "../../report/markdown.ts";
import { cohortLabel, scoreText } from "../../report/words.ts";
import type { Hub } from "../hub.ts";
import type { Review } from "./check.ts";

const figures = { score: z.number(), nudges: z.number(), rounds: z.number(), seconds: z.number(), owners: z.number() };
const Leaderboard = z.object({
  rows: z.array(z.object({ key: z.string(), ...figures })),
  nextPage: z.number().nullish(),
});
type Leaderboard = z.infer<typeof Leaderboard>;

function describeRank(row: Row, board: Leaderboard | undefined, alongside: Row[]): string {
  if (!board) return "unknown: no hub was reached";
  const { rows: ranked, nextPage } = board;
  if (nextPage && ranked.every((other) => byMerit(other, row) < 0)) return `below the first ${ranked.length}`;
  const others = [...ranked, ...alongside.filter(({ key }) => !ranked.some((other) => other.key === key))].filter(
    ({ key }) => key !== row.key,
  );
  const place = `${others.filter((other) => byMerit(other, row) < 0).length + 1} of ${nextPage ? "over " : ""}${others.length + 1}`;
  const same = ranked.find(({ key }) => key === row.key);
  return same
    ? `${place} by itself; it joins a row at ${figure(same.score)} from ${plural(same.owners, "owner")}`
    : place;
}

/** What a submitter is told: each problem, or where each model would rank. */
export async function reviewMarkdown({ problems, trials, unasked }: Review, hub: Hub | undefined): Promise<string> {
  if (problems.length > 0) return section("## This submission cannot be merged yet", bullets(problems.map(plain)));
  const lines: string[][] = [];
  for (const { cohort, rows } of localBoards(trials)) {
    // A cohort that the hub does not know is an empty one.
    const board = await hub?.get(`/v1/leaderboard?cohort=${cohort.key}`, Leaderboard).then(
      (found) => found ?? { rows: [] },
      () => undefined,
    );
    for (const row of rows) {
      const rank = describeRank(row, board, rows);
      lines.push([row.model.name, scoreText(row), String(row.trials), cohortLabel(cohort), rank].map(plain));
    }
  }
  return section(
    "## This submission is valid",
    `Every signature is intact, every score follows from its evidence, and no trial is ${unasked ? "in the repository already" : "a duplicate"}.`,
    unasked && plain(unasked),
    table(["Model", "Score", "Trials", "Cohort", "Would rank"], lines),
  );
}
