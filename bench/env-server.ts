import { main } from "../cli/program.ts";

// `env` in a process of its own, which tells its parent what it has used.

export interface Used {
  cpuMs: number;
  peakMb: number;
  residentMb: number;
  /** The heap and its buffers, after a collection. */
  liveMb: number;
}

process.on("message", (collects) => {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  if (collects) gc?.();
  const { rss, heapUsed, external } = process.memoryUsage();
  process.send?.({
    cpuMs: (userCPUTime + systemCPUTime) / 1e3,
    peakMb: (maxRSS * 1024) / 1e6,
    residentMb: rss / 1e6,
    liveMb: (heapUsed + external) / 1e6,
  } satisfies Used);
});
process.exitCode = await main(["env", "--port", "0", ...process.argv.slice(2)], process.env, process);
process.disconnect?.();
