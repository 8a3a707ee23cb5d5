import type { Typed } from "../core/run/options.ts";
import { numberOf } from "../core/run/typed.ts";
import { startViewer } from "../viewer/server.ts";
import { outOf } from "./results.ts";
import { untilInterrupted } from "./sharing.ts";
import type { Terminal } from "./terminal.ts";

export async function view(terminal: Terminal, typed: Typed, options: { port?: string }): Promise<void> {
  const out = outOf(typed);
  const port =
    options.port === undefined ? undefined : numberOf(options.port, "--port", { min: 0, max: 65_535, whole: true });
  const viewer = await startViewer(out, port);
  const stopped = untilInterrupted();
  terminal.say(`${out} is at ${viewer.url} (Ctrl-C to stop)`);
  await stopped;
  await viewer.close();
}
