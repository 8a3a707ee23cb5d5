import { execFileSync } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { packageFile } from "../core/system/package.ts";
import { byTurns, inScratch, judge, judgeTimes, timed } from "./measure.ts";
import { oracleRecords, vary } from "./synthetic.ts";

const CLI = packageFile("dist/cli.js");
const SAY_MEMORY = '--import=data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';

function node(...args: string[]): string {
  return execFileSync(process.execPath, args, { encoding: "utf8", cwd: packageFile(".") });
}

export async function startUp(): Promise<void> {
  node("scripts/build.js", "cli");
  const times = await byTurns(
    21,
    () => timed(() => node(CLI, "--help")),
    () => timed(() => node("-e", "")),
  );
  judgeTimes("--help's time over bare Node's", times, 3);
}

export async function report(): Promise<void> {
  node("scripts/build.js", "cli");
  const oracle = await oracleRecords(5);
  await inScratch(async (folder) => {
    const fill = async (runs: number): Promise<string> => {
      const out = join(folder, String(runs));
      await mkdir(join(out, "runs"), { recursive: true });
      for (let index = 0; index < runs / oracle.length; index++) {
        for (const record of oracle) {
          const made = vary(record, { model: { name: `model-${index % 20}` } });
          await writeFile(join(out, "runs", `${made.id}.json`), JSON.stringify(made));
        }
      }
      return out;
    };
    let peak = 0;
    const measure = (out: string) => () =>
      timed(() => {
        peak = Math.max(peak, Number(node(SAY_MEMORY, CLI, "report", "--out", out).trim().split("\n").at(-1)));
      });
    const times = await byTurns(3, measure(await fill(1_000)), measure(await fill(100)));
    judgeTimes("report's time for 1,000 runs over 100", times, 12);
    judge("its peak memory, in MB", Math.round((peak * 1024) / 1e6), { atMost: 500 });
  });
}
