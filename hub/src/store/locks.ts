import type { Client } from "@libsql/client";

const PAUSES_MS = [25, 50, 100, 200, 400, 800, 1_600];

/**
 * Makes a file's client wait for another program's lock, without holding up other requests as SQLite's own timeout would.
 * The driver does not reset a statement that met a lock, and until that is collected its connection can commit nothing.
 * So the connections are replaced.
 */
export function waitOutLocks(client: Client): void {
  async function patiently<T>(work: () => Promise<T>, retries = 0): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const { code } = error as { code?: string };
      const pause = PAUSES_MS[retries];
      if (code === "SQLITE_BUSY" && !client.closed) client.reconnect();
      // The other code is for a request whose connection was replaced under it.
      if (client.closed || pause === undefined || !["SQLITE_BUSY", "CLIENT_CLOSED"].includes(code ?? "")) throw error;
      await new Promise((resolve) => setTimeout(resolve, pause));
      return patiently(work, retries + 1);
    }
  }
  const [execute, batch] = [client.execute.bind(client), client.batch.bind(client)];
  client.execute = ((...given: Parameters<typeof execute>) => patiently(() => execute(...given))) as Client["execute"];
  client.batch = (...given) => patiently(() => batch(...given));
}
