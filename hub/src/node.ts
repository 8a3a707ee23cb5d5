import { mkdir } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { type Client, createClient } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql";
import { migrate } from "drizzle-orm/libsql/migrator";
import type { Hono } from "hono";
import { messageOf } from "../../core/record/errors.ts";
import { SetupError } from "../../core/system/errors.ts";
import "../../core/system/jsx.ts";
import { leaderboardPng } from "../../core/system/leaderboard-png.ts";
import { packageFile } from "../../core/system/package.ts";
import { patientFetch } from "../../core/system/patient-fetch.ts";
import { serve } from "../../core/system/serve.ts";
import { type Config, readConfig } from "./config.ts";
import { waitOutLocks } from "./store/locks.ts";
import { catchUp } from "./store/upkeep.ts";

/** Brings a database's tables up to this release, and fills the new ones. It goes on from wherever it was cut short. */
export async function upgradeDatabase(client: Client): Promise<void> {
  const db = drizzle(client);
  await migrate(db, { migrationsFolder: packageFile("hub/migrations") });
  await catchUp(db);
}

/** Opens a database file, creating or migrating it as needed. */
export async function openDatabase(file: string): Promise<Client> {
  await mkdir(dirname(resolve(file)), { recursive: true });
  try {
    const client = createClient({ url: pathToFileURL(file).href });
    waitOutLocks(client);
    await client.execute("pragma journal_mode = wal");
    await upgradeDatabase(client);
    return client;
  } catch (error) {
    throw new SetupError(`Cannot use ${file} as the hub's database: ${messageOf(error)}`);
  }
}

/** The hub under Node, on an embedded database. */
export async function startHub(options: {
  port: number;
  host: string;
  db: string;
  env: Record<string, string | undefined>;
}): Promise<{ url: string; close(): Promise<void> }> {
  let config: Config;
  try {
    config = readConfig(options.env);
  } catch (error) {
    throw new SetupError(messageOf(error));
  }
  const { createApp } = await import("./app.ts");
  const client = await openDatabase(options.db);
  const db = drizzle(client);
  let app: Hono;
  const listening = await serve((request) => app.fetch(request), options).catch((error) => {
    client.close();
    throw error;
  });
  // Anybody can send a Host header, so here an audience is never taken from the request.
  app = createApp({
    config: { ...config, url: config.url ?? listening.url },
    db: () => db,
    drawPng: leaderboardPng,
    fetchKeys: patientFetch,
  });
  return {
    url: listening.url,
    async close() {
      await listening.close();
      client.close();
    },
  };
}
