import { expect, test } from "vitest";
import { envelopeOf } from "../../bench/synthetic.ts";
import { recordsIn, run } from "../../test/support/arena.ts";
import { boat, suiteFolder } from "../../test/support/folders.ts";
import { node } from "../../test/support/scripts.ts";
import { verifyEnvelope } from "../ranking/verify.ts";

test("a suite of the largest size, with large graphs and attachments, fits a signed record", async () => {
  const idle = Array.from({ length: 70 }, (_, index) => [
    `n${index}`,
    node("PrimitiveString", { value: "x".repeat(400) }),
  ]);
  const files = Array.from({ length: 60 }, (_, index) => [
    ...["", "-2"].flatMap((turn) => [
      [`t${index}/task${turn}.md`, "Render a boat. ".repeat(2_000)],
      [
        `t${index}/solution${turn}.json`,
        { ...boat({ width: 16, height: 16, steps: 1, seed: turn.length }), ...Object.fromEntries(idle) },
      ],
    ]),
    [`t${index}/files/notes.txt`, "ü".repeat(40_000)],
  ]);
  const { out } = await run({ models: "baseline:oracle", suite: suiteFolder(Object.fromEntries(files.flat())) });
  const { trial } = await verifyEnvelope(Buffer.from(await envelopeOf(recordsIn(out)[0])));
  expect(trial.total).toBe(120);
});
