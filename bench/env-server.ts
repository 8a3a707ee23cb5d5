import { main } from "../cli/program.ts";

// `env` in a process of its own, which tells its parent what it has used.

export interface Used {
  peakMb: number;
  /** The heap and its buffers, after a collection. */
  liveMb: number;
}

process.on("message", () => {
  const peakMb = (process.resourceUsage().maxRSS * 1024) / 1e6;
  gc?.();
  const { heapUsed, external } = process.memoryUsage();
  process.send?.({ peakMb, liveMb: (heapUsed + external) / 1e6 } satisfies Used);
});
process.exitCode = await main(["env", "--port", "0", ...process.argv.slice(2)], process.env, process);
process.disconnect?.();
