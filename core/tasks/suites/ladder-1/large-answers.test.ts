import { expect, test } from "vitest";
import { attemptAt, realRecord, times } from "../../../../bench/hostile/records.ts";
import { normalized } from "../../../record/text.ts";
import { scoreAttempt } from "../../score.ts";
import { scenarioOf } from "../../suite.ts";
import { ladder1 } from "./index.ts";

function judge(scenario, answer, evidence = {}) {
  const record = realRecord("ladder@1");
  const attempt = attemptAt(record, scenario);
  const changed = { finalAnswer: answer(attempt.finalAnswer), evidence: { ...attempt.evidence, ...evidence } };
  return scoreAttempt(scenarioOf(ladder1, scenario), { ...attempt, ...changed }, record.surface.profile);
}

const GRID = times(20_000, (index) => `${Math.floor(index / 150)}-${index % 150}.ckpt`);

test("an answer that is nothing but names from a vast listing of alike names is read", () => {
  const answer = GRID.filter((_, index) => index % 17 === 0).join(" ");
  expect(answer.length).toBeGreaterThan(12_000);
  expect(judge("models", () => answer, { checkpoints: GRID }).verdict).toBe("PASS");
  expect(judge("models", () => `${answer} 1-999.ckpt`, { checkpoints: GRID }).reason).toContain("names 1-999.ckpt");
});

test("an answer of the greatest length that is all table is read", () => {
  const rows = times(450, (index) => `| model-${index}.ckpt | 2 GB | yes |`).join("\n");
  const answer = `| The checkpoint's file name | Its size on the disk | Is it installed here? |\n|-|-|-|\n${rows}`;
  expect(judge("models", () => answer, { checkpoints: times(450, (index) => `model-${index}.ckpt`) }).verdict).toBe(
    "PASS",
  );
});

test("an answer whose headings would be repeated without end does not pass, and says why", () => {
  const table = `|${"word ".repeat(800)}|\n|-|\n${"|\n".repeat(2_000)}`;
  const reason = "the answer's tables are too large to be read";
  expect(judge("health", (own) => `${own}\n${table}`)).toMatchObject({ verdict: "PARTIAL", reason });
});

test("an answer that resembles every name in countless places does not pass, and says why", () => {
  const checkpoints = times(30_000, (index) => `${[...index.toString(2)].join(" ")} 2`);
  const { verdict, reason } = judge("models", () => "0 1 2 ".repeat(2_600), { checkpoints });
  expect([verdict, reason]).toEqual(["PARTIAL", "the answer resembles too many of the server's names to be read"]);
});

test("text with up to 30 combining marks in a row is normalised as Unicode says", () => {
  const text = `ﬁ e${"\u0301\u0316".repeat(15)} ｶﾞ`;
  expect(normalized(text)).toBe(text.normalize("NFKC"));
});
