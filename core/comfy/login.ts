import { Outage, SetupError } from "../system/errors.ts";
import type { Answer } from "./exchange.ts";

export const LOGIN_ADVICE =
  "Give its token or cookie in ARENA_COMFYUI_HEADERS, as lines of `Name: value`, or for Basic auth put " +
  "user:password@ before its host.";

/** ComfyUI, or what stands in front of it, wants a login that it was not given. No later attempt would fare better. */
export class LoginRefused extends Outage {
  /** `how` follows "ComfyUI answered" in a sentence. */
  constructor(how: string) {
    super(`ComfyUI answered ${how}`);
  }
}

/** None of the API's routes that the arena uses answers with a web page. */
export function detectLoginRefusal({ status, headers }: Answer, route: string): LoginRefused | undefined {
  if (status === 401 || status === 403) return new LoginRefused(`${route} with HTTP ${status}`);
  const isPage = status === 200 && /^text\/html/i.test(headers.get("content-type") ?? "");
  return isPage ? new LoginRefused(`${route} with a web page, which may be its login`) : undefined;
}

/** Ends the run, as a fault of the set-up, if `error` is a refused login. */
export function stopAtLogin(error: unknown): void {
  if (error instanceof LoginRefused) throw new SetupError(`${error.message}. ${LOGIN_ADVICE}`, { unavailable: true });
}
