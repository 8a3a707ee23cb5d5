import { createClient } from "@libsql/client";
import { messageOf } from "../core/record/errors.ts";
import { upgradeDatabase } from "./src/node.ts";

// `npm run hub:migrate`: a Worker has no time in a request to rank what a migration leaves.

const url = process.env.TURSO_DATABASE_URL?.trim();
try {
  if (!url) throw new Error("set TURSO_DATABASE_URL, and TURSO_AUTH_TOKEN if the database needs one");
  const client = createClient({ url, authToken: process.env.TURSO_AUTH_TOKEN?.trim() || undefined });
  await upgradeDatabase(client).finally(() => client.close());
  console.log("The database is migrated, and its rows are ranked.");
} catch (error) {
  console.error(`Cannot migrate the database: ${messageOf(error)}. It is safe to run this again.`);
  process.exitCode = 1;
}
