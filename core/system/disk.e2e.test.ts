import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, exec, filesIn, ROOT, recordsIn, run, scratch } from "../../test/support/arena.ts";

/** As a disk that fills up does, the limit lets a write go part of the way, and refuses the next. */
function cliWithSmallFiles(line, out, blocks = 60) {
  // With no listener of another's, the lock's library ends the process at the signal that comes with the refusal.
  const node = [process.execPath, "--import", 'data:text/javascript,process.on("SIGXFSZ", () => {})'];
  const command = [...node, join(ROOT, "cli/main.ts"), ...line.split(" "), "--out", out];
  return exec("sh", ["-c", `ulimit -f ${blocks} && exec "$@"`, "sh", ...command]);
}

describe.skipIf(process.platform === "win32")("a write that is cut short", () => {
  test("leaves no part of a record, and --resume makes it from the journal", async () => {
    const out = scratch();
    const { code, stderr } = await cliWithSmallFiles("run --models baseline:oracle --comfyui sandbox", out);
    expect(code).toBe(1);
    expect(stderr).toMatch(/cannot write in .*runs: .*\(EFBIG\).*--resume/);
    expect(readdirSync(join(out, "runs"))).toEqual([]);

    expect((await cli(["run", "--resume", "--out", out])).stdout).not.toContain("PASS");
    expect(recordsIn(out).map(({ attempts }) => attempts.length)).toEqual([10]);
  });

  test("leaves the earlier file whole", async () => {
    const { out } = await run({ models: "baseline:idle" });
    const picture = () => readFileSync(join(out, "leaderboard-light.svg"), "utf8");
    const [before, files] = [picture(), filesIn(out)];
    const { code, stderr } = await cliWithSmallFiles("report", out, 2);
    expect(code).toBe(2);
    expect(stderr).toMatch(/Cannot write in .*arena-test-\w+: .*\(EFBIG\)/);
    expect([picture() === before, filesIn(out)]).toEqual([true, files]);
  });
});
