import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { type Evidence, MAX_REFUSED_ROUTES } from "../../record/schema.ts";
import { cut, oneLine } from "../../record/text.ts";
import type { WitnessEnv } from "./state.ts";

// What the witness does with a request, whatever its route.

const MAX_BODY_BYTES = 20_000_000;
const MAX_ROUTE = 80;

export function isWrite({ req }: Context): boolean {
  return !["GET", "HEAD", "OPTIONS"].includes(req.method);
}

const limitBody = bodyLimit({ maxSize: MAX_BODY_BYTES });

/** A client that breaks off in mid-request has caused no outage, so no route may be the first to meet that. */
export const readWholeBody: MiddlewareHandler = async (c, next) => {
  const read = async (): Promise<void> => void (await c.req.arrayBuffer());
  const refusal = isWrite(c)
    ? await limitBody(c, read).catch((error) => ("getResponse" in error ? error.getResponse() : c.body(null, 400)))
    : undefined;
  return refusal ?? next();
};

export function noteRefusedRoute(evidence: Evidence, method: string, path: string): void {
  const route = cut(oneLine(`${method} ${path.replace(/[0-9a-f]{8}-[0-9a-f-]{27}/gi, "ID")}`), MAX_ROUTE);
  evidence.refusedRoutes = [...new Set([...(evidence.refusedRoutes ?? []), route])].slice(0, MAX_REFUSED_ROUTES);
}

async function readShownText(response: Response): Promise<string> {
  const type = response.headers.get("content-type") ?? "text/plain";
  return /^text\/|json/.test(type) ? response.clone().text() : `[${type}]`;
}

export const logAgentRequest: MiddlewareHandler<WitnessEnv> = async (c, next) => {
  const { agent } = c.env;
  if (!agent) return next();
  if (!agent.admit(isWrite(c))) return c.json({ error: { message: "This task has used up its calls." } }, 429);
  await next();
  const { pathname, search } = new URL(c.req.url);
  // Only what a route has read as text: a picture's bytes stay out of the record.
  const body = (await c.req.bodyCache.text) ?? "";
  const { method } = c.req;
  agent.log(
    { method, path: pathname + search, body, status: c.res.status, text: await readShownText(c.res) },
    isWrite(c),
  );
};
