import regular from "@fontsource/inter/files/inter-latin-400-normal.woff";
import bold from "@fontsource/inter/files/inter-latin-700-normal.woff";
import { createClient } from "@libsql/client/web";
import { drizzle } from "drizzle-orm/libsql/web";
import type { ExecutionContext, Hono } from "hono";
import satori, { init } from "satori/standalone";
import yoga from "satori/yoga.wasm";
import { type Typesetter, typesetterOf } from "../../core/render/leaderboard.ts";
import { createApp } from "./app.ts";
import { readConfig } from "./config.ts";
import { Problem, problemOf } from "./problem.ts";

type Env = Record<string, string | undefined>;

let app: Hono | undefined;
let typesetter: Promise<Typesetter> | undefined;

function appFor(env: Env): Hono {
  const url = env.TURSO_DATABASE_URL?.trim();
  if (!url) throw new Problem(500, "misconfigured", "TURSO_DATABASE_URL is not set.");
  return createApp({
    config: readConfig(env),
    db: () => drizzle(createClient({ url, authToken: env.TURSO_AUTH_TOKEN?.trim() || undefined })),
    // satori stays at 0.32: later versions carry a second WebAssembly module inline, which Workers refuse to compile.
    typesetter: () => (typesetter ??= init(yoga).then(() => typesetterOf(satori, regular, bold))),
  });
}

export default {
  fetch(request: Request, env: Env, context: ExecutionContext): Response | Promise<Response> {
    try {
      app ??= appFor(env);
    } catch (error) {
      return problemOf(error).toResponse();
    }
    const response = app.fetch(request);
    // Other requests may be waiting for what this one loads, so it must finish even if its own client hangs up.
    if (response instanceof Promise) context.waitUntil(response);
    return response;
  },
};
