import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql";
import { migrate } from "drizzle-orm/libsql/migrator";
import { packageFile } from "../core/system/package.ts";
import { serve } from "../core/system/serve.ts";

const BINARY = packageFile(`node_modules/@sqld/${process.platform}-${process.arch}/sqld`);
/** It has no build for Windows. */
export const HAS_SQLD = existsSync(BINARY);

/** A real libSQL server on loopback, with the hub's tables. */
export async function startSqld(folder: string): Promise<{ url: string; stop(): Promise<unknown> }> {
  const { url, close } = await serve(() => new Response());
  await close();
  const child = spawn(
    BINARY,
    ["-d", folder, "--http-listen-addr", new URL(url).host, "--no-welcome", "--disable-metrics"],
    { stdio: "ignore" },
  );
  const ended = once(child, "exit");
  while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
    if (child.exitCode !== null) throw new Error("sqld did not start");
    await sleep(50);
  }
  await migrate(drizzle(createClient({ url })), { migrationsFolder: packageFile("hub/migrations") });
  return { url, stop: () => (child.kill("SIGKILL") ? ended : Promise.resolve()) };
}
