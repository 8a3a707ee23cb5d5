import { unescape as decode } from "node:querystring";
import { MIN_SECRET_LENGTH } from "../record/redact.ts";
import type { Endpoint } from "../system/endpoint.ts";
import { SetupError } from "../system/errors.ts";
import { unquote } from "./typed.ts";

export const HEADERS_VARIABLE = "ARENA_COMFYUI_HEADERS";

/** Inside a shell's plain quotes, a typed \n stays as two characters. */
const LINE_BREAK = /\r\n|[\r\n]|(?:\\r)?\\n(?=\s*[\w-]+:|$)/;
const HEADER = /^([\w!#$%&*+.^`|~-]+)\s*:(.*)$/s;
/** These frame a request, or are meant for a proxy. */
const RESERVED =
  /^(host|connection|keep-alive|upgrade|expect|transfer-encoding|content-(length|type)|proxy-authorization|sec-websocket-.*)$/;

/** A server may repeat a token without its scheme, or one cookie of several. */
function secretsOf(name: string, value: string): string[] {
  const token = value.match(/^[A-Za-z-]+\s+(\S+)$/)?.[1] ?? "";
  const basic = /^Basic\s/i.test(value) ? Buffer.from(token, "base64").toString() : "";
  const cookies = name === "cookie" ? value.split(";").map((pair) => unquote(pair.replace(/^[^=]*=/, ""))) : [];
  return [value, token, basic.replace(/^[^:]*:?/, ""), ...cookies, ...cookies.map((cookie) => decode(cookie))];
}

/** Lines of `Name: value`. An error gives a line's number and none of its text, any part of which may be a secret. */
export function comfyHeadersOf(text = ""): Pick<Endpoint, "headers" | "secrets"> {
  const headers = new Map<string, string>();
  const secrets: string[] = [];
  const isQuotedWhole = /^\s*("[^"]*"|'[^']*')\s*$/.test(text);
  for (const [index, typed] of (isQuotedWhole ? unquote(text) : text).split(LINE_BREAK).entries()) {
    const line = unquote(typed);
    if (!line || line.startsWith("#")) continue;
    const flaw = (what: string): SetupError => new SetupError(`Line ${index + 1} of ${HEADERS_VARIABLE} ${what}.`);
    const [, typedName, typedValue = ""] = line.match(HEADER) ?? [];
    if (!typedName) throw flaw("must be `Name: value`, such as `Authorization: Bearer TOKEN`");
    const name = typedName.toLowerCase();
    const value = unquote(typedValue);
    if (!value) throw flaw("has no value after its colon");
    if (/[^\t\x20-\x7e]/.test(value)) throw flaw("holds a character outside printable ASCII. Copy it again");
    if (RESERVED.test(name)) throw flaw(`sets ${name}, which the arena sets itself`);
    const earlier = headers.get(name);
    if (earlier && name !== "cookie") throw flaw("names the same header as an earlier line");
    headers.set(name, earlier ? `${earlier}; ${value}` : value);
    secrets.push(...secretsOf(name, value));
  }
  // A switch such as "1" is no secret, and the Action would mask it all over its log.
  const long = secrets.filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  return { headers: Object.fromEntries(headers), secrets: [...new Set(long)] };
}
