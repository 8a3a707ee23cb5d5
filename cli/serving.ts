import { once } from "node:events";
import { interruptibly } from "../core/run/interrupt.ts";
import { parsePort } from "../core/run/typed.ts";
import type { Terminal } from "./terminal.ts";

/** Says where a server is once Ctrl-C would be heard, and waits for that. */
export async function announceAndWait(terminal: Terminal, line: string): Promise<void> {
  const stopped = interruptibly((signal) => once(signal, "abort"));
  terminal.say(line);
  await stopped;
}

export async function view(terminal: Terminal, out: string, { port }: { port?: string }): Promise<void> {
  const { startViewer } = await import("../viewer/server.ts");
  const viewer = await startViewer(out, port === undefined ? undefined : parsePort(port, "--port"));
  await announceAndWait(terminal, `${out} is at ${viewer.url} (Ctrl-C to stop)`);
  await viewer.close();
}

export async function hub(terminal: Terminal, options: { port: string; host: string; db: string }): Promise<void> {
  const { startHub } = await import("../hub/src/node.ts");
  const started = await startHub({ ...options, port: parsePort(options.port, "--port"), env: terminal.env });
  if (!terminal.env.ARENA_HUB_TOKEN?.trim())
    terminal.warn("ARENA_HUB_TOKEN is not set, so only GitHub Actions can upload.");
  await announceAndWait(terminal, `The hub is at ${started.url}`);
  await started.close();
}
