import type { Client } from "../client.ts";

/** Keeps a sandbox from dropping the files and jobs of these subfolders and tags, until the result is called. */
export type Hold = (owners: string[]) => Promise<() => Promise<void>>;

export function createHold(sandbox: Client): Hold {
  return async (owners) => {
    await sandbox.post("/sandbox/hold", owners);
    return async () => {
      // A sandbox that is gone holds nothing.
      await sandbox.post("/sandbox/release", owners).catch(() => {});
    };
  };
}
