import regular from "@expo-google-fonts/inter/400Regular/Inter_400Regular.ttf";
import bold from "@expo-google-fonts/inter/700Bold/Inter_700Bold.ttf";
import { createClient } from "@libsql/client/web";
import resvg from "@resvg/resvg-wasm/index_bg.wasm";
import { drizzle } from "drizzle-orm/libsql/web";
import type { ExecutionContext, Hono } from "hono";
import { drawPng } from "../../core/report/png.ts";
import { createApp } from "./app.ts";
import { readConfig } from "./config.ts";
import { Problem, toProblem } from "./problem.ts";

type Env = Record<string, string | undefined>;

const PNG_FILES = { wasm: resvg, fonts: [new Uint8Array(regular), new Uint8Array(bold)] };

let app: Hono | undefined;

function appFor(env: Env): Hono {
  const url = env.TURSO_DATABASE_URL?.trim();
  if (!url) throw new Problem(500, "misconfigured", "TURSO_DATABASE_URL is not set.");
  return createApp({
    config: readConfig(env),
    db: () => drizzle(createClient({ url, authToken: env.TURSO_AUTH_TOKEN?.trim() || undefined })),
    drawPng: (poster, theme) => drawPng(poster, theme, PNG_FILES),
  });
}

export default {
  fetch(request: Request, env: Env, context: ExecutionContext): Response | Promise<Response> {
    try {
      app ??= appFor(env);
    } catch (error) {
      return toProblem(error).toResponse();
    }
    const response = app.fetch(request);
    // Other requests may be waiting for what this one loads, so it must finish even if its own client hangs up.
    if (response instanceof Promise) context.waitUntil(response);
    return response;
  },
};
