import type { ChildProcess } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import spawn from "cross-spawn";
import { hasCode } from "./errors.ts";

/** A process may fork while the others are being ended, so they are looked for again. */
const MAX_SWEEPS = 20;

interface ProcessInfo {
  pid: number;
  parent: number;
  session: number;
  variables: string[];
}

/** Nothing for a process that has ended, or that is somebody else's. */
function inspect(pid: string): ProcessInfo[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    const [state, parent, , session] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (state === "Z") return [];
    const variables = readFileSync(`/proc/${pid}/environ`, "utf8").split("\0");
    return [{ pid: Number(pid), parent: Number(parent), session: Number(session), variables }];
  } catch {
    return [];
  }
}

function findMembers(leaders: number[], marks: string[]): number[] {
  const all = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap(inspect);
  const isOurs = ({ session, variables }: ProcessInfo): boolean =>
    leaders.includes(session) || marks.some((mark) => variables.includes(mark));
  const members = new Set(all.filter(isOurs).map(({ pid }) => pid));
  // A set's loop also visits what is added during it.
  for (const member of members) for (const { pid, parent } of all) if (parent === member) members.add(pid);
  return [...members];
}

function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if (!hasCode(error, "ESRCH", "EPERM")) throw error;
  }
}

/**
 * Ends `children`, which lead process groups, and all that they started. Coding agents give each shell a session of its own,
 * and a daemon loses its parent too. Linux still shows whose they are: by one of the `marks`, which are `NAME=value`
 * variables that only these processes can have inherited.
 */
export function killTrees(children: ChildProcess[], marks: string[]): void {
  if (process.platform === "win32") {
    // Windows soon gives an ended process's id to another, but not before Node has seen it end.
    for (const { pid, exitCode, signalCode } of children)
      if (pid && exitCode === null && signalCode === null) spawn.sync("taskkill", ["/pid", String(pid), "/T", "/F"]);
    return;
  }
  const leaders = children.flatMap(({ pid }) => pid ?? []);
  for (let sweep = 0; process.platform === "linux" && sweep < MAX_SWEEPS; sweep++) {
    const members = findMembers(leaders, marks);
    if (members.length === 0) break;
    members.forEach(kill);
  }
  for (const pid of leaders) kill(-pid);
}
