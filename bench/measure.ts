import { median } from "../core/ranking/stats.ts";
import { figure } from "../core/record/text.ts";
import { discardFolder, temporaryFolder } from "../core/system/child.ts";

export async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await temporaryFolder();
  return work(folder).finally(() => discardFolder(folder));
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The medians of two measurements taken by turns, so that a busy machine slows both alike. */
export async function byTurns(
  rounds: number,
  first: () => Promise<number>,
  second: () => Promise<number>,
): Promise<[number, number]> {
  const pairs: [number, number][] = [];
  for (let round = 0; round < rounds; round++) pairs.push([await first(), await second()]);
  return [median(pairs.map(([a]) => a)), median(pairs.map(([, b]) => b))];
}

/** Prints a figure beside its target. A miss sets the exit status. */
export function judge(
  what: string,
  value: number,
  target: { atMost: number } | { atLeast: number },
  detail = "",
): void {
  const [met, bound] =
    "atMost" in target
      ? [value <= target.atMost, `at most ${target.atMost}`]
      : [value >= target.atLeast, `at least ${target.atLeast}`];
  if (!met) process.exitCode = 1;
  console.log(`${met ? "ok  " : "MISS"} ${what}: ${figure(value, 3)} (${bound})${detail && `; ${detail}`}`);
}

export function judgeTimes(what: string, [ms, baseMs]: [number, number], atMost: number): void {
  judge(what, ms / baseMs, { atMost }, `${figure(ms, 0)} ms and ${figure(baseMs, 0)} ms`);
}

export function note(line: string): void {
  console.log(`     ${line}`);
}

/** The median CPU time of some rounds of work, in milliseconds. */
export async function cpuMs(rounds: number, work: () => unknown): Promise<string> {
  const times: number[] = [];
  for (let round = 0; round < rounds; round++) {
    const before = process.cpuUsage();
    await work();
    const { user, system } = process.cpuUsage(before);
    times.push((user + system) / 1000);
  }
  return figure(median(times));
}
