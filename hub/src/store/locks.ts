import type { Client } from "@libsql/client";
import pRetry from "p-retry";

/**
 * Makes a file's client wait about 3 s for another program's lock, without holding up other requests as SQLite's own
 * timeout would. The driver does not reset a statement that met a lock, and until that is collected its connection can
 * commit nothing. So the connections are replaced, which fails any other statement under way with CLIENT_CLOSED.
 */
export function waitOutLocks(client: Client): void {
  const hasCode = (error: Error, code: string): boolean => !client.closed && "code" in error && error.code === code;
  const retry = <T>(work: () => Promise<T>): Promise<T> =>
    pRetry(work, {
      retries: 7,
      minTimeout: 25,
      onFailedAttempt({ error }) {
        if (hasCode(error, "SQLITE_BUSY")) client.reconnect();
      },
      shouldRetry: ({ error }) => hasCode(error, "SQLITE_BUSY") || hasCode(error, "CLIENT_CLOSED"),
    });
  const [execute, batch] = [client.execute.bind(client), client.batch.bind(client)];
  client.execute = ((...given: Parameters<typeof execute>) => retry(() => execute(...given))) as Client["execute"];
  client.batch = (...given) => retry(() => batch(...given));
}
