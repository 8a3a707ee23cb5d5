import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import spawn from "cross-spawn";
import { hasCode } from "./errors.ts";

export interface Isolated {
  process: ChildProcessWithoutNullStreams;
  /** Resolves, with how it ended and its last words, once the process is gone. */
  ended: Promise<string>;
  /** Ends the process and all that it started, and deletes its home. */
  stop(): Promise<void>;
}

/** What a program needs to start at all. Nothing else is inherited, so no key of the user's reaches it. */
const INHERITED = ["PATH", "PATHEXT", "SystemRoot", "SystemDrive", "ComSpec", "LANG"];
const HOMES = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP"];

function killTree(pid: number): void {
  if (process.platform === "win32") {
    spawn.sync("taskkill", ["/pid", String(pid), "/T", "/F"]);
    return;
  }
  try {
    process.kill(-pid, "SIGKILL");
  } catch (error) {
    if (!hasCode(error, "ESRCH", "EPERM")) throw error;
  }
}

/** Starts a program with a clean environment, in a home folder and a process group of its own. */
export async function startIsolated([command = "", ...args]: string[], env: Record<string, string>): Promise<Isolated> {
  const home = await mkdtemp(join(tmpdir(), "comfy-arena-"));
  const child = spawn(command, args, {
    cwd: home,
    detached: process.platform !== "win32",
    windowsHide: true,
    env: {
      ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
      ...Object.fromEntries(HOMES.map((name) => [name, home])),
      ...env,
    },
  }) as ChildProcessWithoutNullStreams;
  let lastWords = "";
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    lastWords = (lastWords + chunk).slice(-600);
  });
  // A closed pipe means that the process is gone, which `ended` reports.
  child.stdin.on("error", () => {});
  const kill = (): void => {
    if (child.pid !== undefined) killTree(child.pid);
  };
  process.once("exit", kill);
  const ended = new Promise<string>((resolve) => {
    child.once("error", (error) => resolve(`could not be started (${error.message})`));
    child.once("exit", (code, signal) => {
      // Its last lines may still be in the pipe.
      setTimeout(() => resolve(`ended (${signal ?? `exit status ${code}`}) ${lastWords}`.trim()), 20);
    });
  });
  let stopping: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    kill();
    process.off("exit", kill);
    await ended;
    child.stdout.destroy();
    child.stderr.destroy();
    await rm(home, { recursive: true, force: true, maxRetries: 5 });
  };
  return { process: child, ended, stop: () => (stopping ??= stop()) };
}
