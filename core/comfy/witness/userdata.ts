import { posix } from "node:path";
import { type Context, Hono } from "hono";
import type { WitnessEnv } from "./state.ts";

const MAX_FILES = 200;
const MAX_BYTES = 20_000_000;

interface Stored {
  bytes: ArrayBuffer;
  modified: number;
}

function normalizePath(given: string): string {
  return posix.join("/", given.replaceAll("\\", "/")).replace(/^\/|\/$/g, "");
}

function describeFile(path: string, { bytes, modified }: Stored): object {
  return { path, size: bytes.byteLength, modified, created: modified };
}

/** An attempt's saved workflows and settings. They stay in memory: the server's own are its owner's. */
export function userDataRoutes(): Hono<WitnessEnv> {
  const files = new Map<string, Stored>();
  const app = new Hono<WitnessEnv>();
  const isOn = (c: Context, name: string): boolean => c.req.query(name)?.toLowerCase() === "true";
  const under = (folder: string): [string, Stored][] =>
    [...files].filter(([path]) => `/${path}`.startsWith(posix.join("/", folder, "/")));

  const store = (c: Context, path: string, bytes: ArrayBuffer, replaced = path): Response => {
    if (c.req.query("overwrite") === "false" && files.has(path)) return c.text("File already exists", 409);
    const others = [...files].filter(([other]) => other !== path && other !== replaced);
    const total = others.reduce((sum, [, file]) => sum + file.bytes.byteLength, bytes.byteLength);
    if (others.length >= MAX_FILES || total > MAX_BYTES)
      return c.text(`A task may keep ${MAX_FILES} files of user data, and ${MAX_BYTES} bytes.`, 413);
    const stored = { bytes, modified: Date.now() };
    files.delete(replaced);
    files.set(path, stored);
    return c.json(isOn(c, "full_info") ? describeFile(path, stored) : path);
  };

  app.get("/userdata", (c) => {
    const given = c.req.query("dir");
    if (!given) return c.text("Directory not provided", 400);
    const folder = normalizePath(given);
    const found = under(folder).map(([path, file]) => [posix.relative(`/${folder}`, `/${path}`), file] as const);
    const shown = found.filter(([path]) => isOn(c, "recurse") || !path.includes("/"));
    if (isOn(c, "full_info")) return c.json(shown.map(([path, file]) => describeFile(path, file)));
    return c.json(shown.map(([path]) => (isOn(c, "split") ? [path, ...path.split("/")] : path)));
  });

  app.get("/v2/userdata", (c) =>
    c.json(
      under(normalizePath(c.req.query("path") ?? "")).map(([path, { bytes, modified }]) => ({
        name: posix.basename(path),
        path,
        type: "file",
        size: bytes.byteLength,
        modified: modified / 1000,
      })),
    ),
  );

  app.get("/userdata/:file", (c) => {
    const path = normalizePath(c.req.param("file"));
    const file = files.get(path);
    const type = path.endsWith(".json") ? "application/json" : "application/octet-stream";
    return file ? c.body(file.bytes, 200, { "content-type": type }) : c.body(null, 404);
  });

  app.post("/userdata/:file", async (c) => store(c, normalizePath(c.req.param("file")), await c.req.arrayBuffer()));

  app.delete("/userdata/:file", (c) => c.body(null, files.delete(normalizePath(c.req.param("file"))) ? 204 : 404));

  app.post("/userdata/:file/move/:to", (c) => {
    const from = normalizePath(c.req.param("file"));
    const file = files.get(from);
    return file ? store(c, normalizePath(c.req.param("to")), file.bytes, from) : c.body(null, 404);
  });

  return app;
}
