import { statSync } from "node:fs";
import { requireFolder } from "../core/store/results/records.ts";
import { hasCode, SetupError } from "../core/system/errors.ts";
import "../core/system/jsx.ts";
import { type Listening, serve } from "../core/system/serve.ts";

const USUAL_PORT = 8788;

/** Serves a results folder on loopback. With no `port`, on the usual one or, if that is taken, a free one. */
export async function startViewer(out: string, port?: number): Promise<Listening> {
  requireFolder(out);
  if (!statSync(out).isDirectory())
    throw new SetupError(`${out} is a file. Pass --out the results folder that it is in.`);
  const { createViewer } = await import("./app.ts");
  const { fetch } = createViewer(out);
  return serve(fetch, { port: port ?? USUAL_PORT }).catch((error) => {
    if (!hasCode(error, "EADDRINUSE")) throw error;
    if (port === undefined) return serve(fetch);
    throw new SetupError(`Port ${port} is in use. Pass another --port, or 0 for a free one.`);
  });
}
