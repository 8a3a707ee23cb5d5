import { once } from "node:events";
import { interruptibly } from "../core/run/interrupt.ts";
import type { Typed } from "../core/run/options.ts";
import { describeServer, withComfyTarget } from "../core/run/target.ts";
import { createTrainingContext, parseTrainingSettings } from "../core/run/training/environment.ts";
import { serveEpisodes } from "../core/run/training/server.ts";
import { parsePort, whole } from "../core/run/typed.ts";
import { labelOf } from "../core/tasks/suite.ts";
import type { Terminal } from "./terminal.ts";

export async function env(
  terminal: Terminal,
  typed: Typed,
  flags: { port: string; maxConnections: string; idleTimeoutMs: string },
): Promise<void> {
  const settings = parseTrainingSettings(typed, terminal.env);
  const options = {
    port: parsePort(flags.port, "--port"),
    maxConnections: whole(1, 2_048)(flags.maxConnections, "--max-connections"),
    idleMs: whole(1, 86_400_000)(flags.idleTimeoutMs, "--idle-timeout-ms"),
    warn: terminal.warn,
  };
  await interruptibly((signal) =>
    withComfyTarget(settings, { signal, progress: terminal }, async (target) => {
      const training = await createTrainingContext(target, settings, signal);
      for (const [id, reason] of training.refused) terminal.warn(`${id} is not served: ${reason}.`);
      const server = await serveEpisodes(training, options);
      terminal.say(`Serving ${labelOf(settings.suite)} on ${describeServer(target.server)} at ${server.url}`);
      if (!signal.aborted) await once(signal, "abort");
      await server.close();
    }),
  );
}
