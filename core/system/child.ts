import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import spawn from "cross-spawn";
import { killTrees } from "./process-tree.ts";
import { loopbackExemption } from "./proxy.ts";

/** What a program needs to start at all. Nothing else is inherited, so no key of the user's reaches it. */
const INHERITED = ["PATH", "PATHEXT", "SystemRoot", "SystemDrive", "ComSpec", "LANG"];
const HOMES = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"];
const TEMPORARIES = ["TMPDIR", "TEMP", "TMP"];
/** More than is ever shown, so that a secret that this cut divides is in the part that goes later. */
const KEPT_STDERR = 16_000;
const LAST_WORDS = 600;
/** A process that was left behind may hold the pipes open for ever. */
const DRAIN_MS = 200;

export interface Exit {
  /** Null if a signal ended it, or it never started. */
  status: number | null;
  /** To follow the program's name in a sentence. */
  how: string;
}

export interface Child {
  process: ChildProcessWithoutNullStreams;
  /** Resolves once the process is gone, and what it wrote has been read. */
  exited: Promise<Exit>;
  /** The end of its standard error, so far. */
  stderr(): string;
}

/** Programs with a clean environment, and a home folder and process groups of their own. */
export interface Isolation {
  home: string;
  start(command: string[], options: { env: NodeJS.ProcessEnv; cwd?: string; shell?: boolean }): Child;
  /** Ends the programs, and all that they started. */
  kill(): void;
  /** Also deletes their home. */
  close(): Promise<void>;
}

export async function temporaryFolder(): Promise<string> {
  return realpath(await mkdtemp(join(tmpdir(), "comfy-arena-")));
}

/** A program may leave files that cannot be deleted, and that is no reason to lose its attempt. */
export function discardFolder(folder: string): Promise<void> {
  return rm(folder, { recursive: true, force: true, maxRetries: 5 }).catch(() => {});
}

function watch(child: ChildProcessWithoutNullStreams): Child {
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    stderr = (stderr + chunk).slice(-KEPT_STDERR);
  });
  // A closed pipe means that the process is gone, which `exited` reports.
  child.stdin.on("error", () => {});
  const exited = new Promise<Exit>((resolve) => {
    child.once("error", (error) => resolve({ status: null, how: `could not be started (${error.message})` }));
    child.once("exit", (status, signal) => {
      const done = (): void => resolve({ status, how: `ended (${signal ?? `exit status ${status}`})` });
      // On a busy machine the timer can come first, so the pipes are read once more after it.
      const timer = setTimeout(() => setImmediate(done), DRAIN_MS);
      child.once("close", () => {
        clearTimeout(timer);
        done();
      });
    });
  });
  return { process: child, exited, stderr: () => stderr };
}

export async function createIsolation(): Promise<Isolation> {
  const home = await temporaryFolder();
  const children: Child[] = [];
  // Some programs will not keep their settings in the folder for temporary files, so that is not the home itself.
  const temporary = join(home, "tmp");
  await mkdir(temporary);
  const folders = [...HOMES.map((name) => [name, home]), ...TEMPORARIES.map((name) => [name, temporary])];
  const marks = folders.map((variable) => variable.join("="));
  const kill = (): void =>
    killTrees(
      children.map((child) => child.process),
      marks,
    );
  process.once("exit", kill);
  let closing: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    kill();
    process.off("exit", kill);
    for (const child of children) {
      await child.exited;
      child.process.stdout.destroy();
      child.process.stderr.destroy();
    }
    await discardFolder(home);
  };
  return {
    home,
    kill,
    close: () => (closing ??= close()),
    start([command = "", ...args], { env, cwd = home, shell = false }) {
      const spawned = spawn(command, args, {
        cwd,
        shell,
        detached: process.platform !== "win32",
        windowsHide: true,
        env: {
          ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
          ...Object.fromEntries(folders),
          ...env,
          ...loopbackExemption(env),
        },
      });
      const child = watch(spawned as ChildProcessWithoutNullStreams);
      children.push(child);
      return child;
    },
  };
}

export interface Isolated extends Child {
  home: string;
  /** Resolves, with how it ended and its last words, once the process is gone. */
  ended: Promise<string>;
  /** Ends the process and all that it started, and deletes its home. */
  stop(): Promise<void>;
}

/** Starts one program in an isolation of its own. */
export async function startIsolated(command: string[], env: Record<string, string>, cwd?: string): Promise<Isolated> {
  const isolation = await createIsolation();
  const child = isolation.start(command, { env, cwd });
  const ended = child.exited.then(({ how }) => `${how} ${child.stderr().slice(-LAST_WORDS)}`.trim());
  return { ...child, home: isolation.home, ended, stop: isolation.close };
}
