import { getInput, setSecret } from "@actions/core";
import { MIN_SECRET_LENGTH } from "../core/record/redact.ts";
import { type Environment, gather, type Typed } from "../core/run/options.ts";
import { parseBaseSettings } from "../core/run/settings.ts";
import { secretOf, splitItems, switchOf } from "../core/run/typed.ts";
import { Hub, type TokenSource } from "../core/share/hub.ts";
import { type IsShared, parseSharedSuites } from "../core/share/private-suites.ts";
import { keepOutOfLog } from "../core/system/log.ts";
import { oidcToken } from "./oidc.ts";

export interface Inputs {
  typed: Typed;
  /** The process's variables, with the inputs that stand for one. */
  env: Environment;
  hub: Hub | undefined;
  tokenFor: TokenSource;
  isShared: IsShared;
  githubToken: string;
  comment: boolean;
  from: string[];
}

export function readSharedSuites(): IsShared {
  return parseSharedSuites([getInput("share-suite")]);
}

export function readInputs(): Inputs {
  const env = {
    ...process.env,
    ARENA_API_KEY: getInput("api-key") || process.env.ARENA_API_KEY,
    ARENA_HUB_TOKEN: getInput("hub-token") || process.env.ARENA_HUB_TOKEN,
    ARENA_COMFYUI_HEADERS: getInput("comfyui-headers") || process.env.ARENA_COMFYUI_HEADERS,
  };
  const typed = gather(getInput, env);
  // Masked before anything is parsed, and so before anything can be printed.
  for (const secret of [env.ARENA_API_KEY, env.ARENA_HUB_TOKEN]) if (secret?.trim()) setSecret(secret.trim());
  for (const line of env.ARENA_COMFYUI_HEADERS?.split(/[\r\n]/) ?? [])
    if (line.trim().length >= MIN_SECRET_LENGTH) setSecret(line.trim());
  for (const secret of parseBaseSettings(typed, env).secrets) setSecret(secret);
  const address = getInput("hub") || process.env.ARENA_HUB_URL?.trim();
  const hubToken = secretOf(env.ARENA_HUB_TOKEN, "hub-token");
  const githubToken = getInput("github-token");
  // As they are sent: an input may have had quotes around its token.
  const tokens = [hubToken, githubToken].filter((token): token is string => Boolean(token));
  for (const token of tokens) setSecret(token);
  keepOutOfLog({ secrets: tokens });
  return {
    typed,
    env,
    hub: address ? new Hub(address) : undefined,
    tokenFor: hubToken ? async () => hubToken : oidcToken,
    isShared: readSharedSuites(),
    githubToken,
    comment: switchOf(getInput("comment") || "true", "comment"),
    from: splitItems(getInput("from")),
  };
}
