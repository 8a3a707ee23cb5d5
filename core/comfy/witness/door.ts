import type { MiddlewareHandler } from "hono";
import type { AgentRequest } from "../../record/schema.ts";
import { isWrite } from "./requests.ts";
import type { WitnessEnv } from "./state.ts";

/** The witness's second address, which an agent program uses itself. All that is served there is evidence. */
export interface Door {
  /** Where a request lies among the agent's tool calls. */
  place(): number;
  /** False once the agent has reached its limit of calls. */
  admit(isWrite: boolean): boolean;
  log(request: Omit<AgentRequest, "role" | "times">, isWrite: boolean): void;
}

async function shownOf(response: Response): Promise<string> {
  const type = response.headers.get("content-type") ?? "text/plain";
  return /^text\/|json/.test(type) ? response.clone().text() : `[${type}]`;
}

export const logAtDoor: MiddlewareHandler<WitnessEnv> = async (c, next) => {
  const { door } = c.env;
  if (!door) return next();
  if (!door.admit(isWrite(c))) return c.json({ error: { message: "This task has used up its calls." } }, 429);
  await next();
  const { pathname, search } = new URL(c.req.url);
  // Only what a route has read as text: a picture's bytes stay out of the record.
  const body = (await c.req.bodyCache.text) ?? "";
  const { method } = c.req;
  door.log({ method, path: pathname + search, body, status: c.res.status, text: await shownOf(c.res) }, isWrite(c));
};
