import { dirname, resolve } from "node:path";
import { hasCode, SetupError } from "./errors.ts";

const FAULTS = {
  ENOSPC: { cause: "the disk is full", fix: "Free some space" },
  EDQUOT: { cause: "your disk quota is used up", fix: "Free some space" },
  EFBIG: { cause: "a file would pass the size that this system allows", fix: "Raise the limit" },
  EROFS: { cause: "its disk is read-only", fix: "Use a folder that can be written" },
  EACCES: { cause: "permission is denied", fix: "Change its permissions or use another folder" },
  EPERM: {
    cause: "the system forbids it",
    fix: "Change its permissions, or close the program that has its files open",
  },
};
type Code = keyof typeof FAULTS;

const NO_ROOM: Code[] = ["ENOSPC", "EDQUOT", "EFBIG"];
/** The others are also what reading a file, or starting a program, may fail with. */
const ONLY_OF_WRITES: Code[] = [...NO_ROOM, "EROFS"];

/** A folder cannot be written. */
export class DiskError extends SetupError {
  /** The folder and the cause, to follow "cannot write in". */
  readonly where: string;
  readonly fix: string;
  readonly lacksRoom: boolean;

  constructor(folder: string, code: Code) {
    const { cause, fix } = FAULTS[code];
    const where = `${resolve(folder)}: ${cause} (${code})`;
    super(`Cannot write in ${where}. What was written before is kept. ${fix}, then try again.`);
    this.where = where;
    this.fix = fix;
    this.lacksRoom = NO_ROOM.includes(code);
  }
}

/** Runs `work`, which only writes in `folder`. Node's error for a failed write names no path. */
export async function explainWriteErrors<T>(folder: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const code = (Object.keys(FAULTS) as Code[]).find((item) => hasCode(error, item));
    throw code ? new DiskError(folder, code) : error;
  }
}

/** Any error, as a DiskError if it is a failed write's. `scratch` is where the writes outside `explainWriteErrors` go. */
export function withDiskCause(error: unknown, scratch: string): unknown {
  const code = ONLY_OF_WRITES.find((item) => hasCode(error, item));
  if (!code) return error;
  const { path, dest = path } = error as { path?: string; dest?: string };
  return new DiskError(dest ? dirname(dest) : scratch, code);
}
