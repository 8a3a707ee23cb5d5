import { MAX_NAME } from "../record/schema.ts";
import { type Endpoint, endpointOf, isPrivateHost } from "../system/endpoint.ts";
import { SetupError } from "../system/errors.ts";
import { type OptionName, RUN_OPTIONS, type Typed } from "./options.ts";

// Values as people type them. `label` names the setting in errors.

export type Parse<T> = (text: string, label: string) => T;

/** `set NAME="value"` on Windows, and some .env loaders, leave the quotes in. */
export function unquote(text: string): string {
  return text
    .trim()
    .replace(/^(["'])(.*)\1$/s, "$2")
    .trim();
}

/** `read` gives a setting as it was typed, else its default; `need` is for those that have one. */
export function readerOf(typed: Typed) {
  function read<T>(name: OptionName, parse: Parse<T>): T | undefined {
    const option = RUN_OPTIONS.find((item) => item.name === name);
    const text = unquote(typed[name] ?? "") || option?.default;
    return text === undefined ? undefined : parse(text, `--${name} (${option?.variable})`);
  }
  return { read, need: <T>(name: OptionName, parse: Parse<T>): T => read(name, parse) as T };
}

/** A list whose items may have spaces, also as JSON or YAML writes one. */
export function splitItems(text: string): string[] {
  const items = text.replace(/^\s*\[(.*)\]\s*$/s, "$1").split(/[,\n]/);
  return items.map((item) => unquote(item.replace(/^\s*- /, ""))).filter(Boolean);
}

/** A list whose items a space divides too. */
export function listOf(text: string): string[] {
  const items = text.replace(/^\s*\[(.*)\]\s*$/s, "$1").split(/[\s,]+/);
  return [...new Set(items.map(unquote).filter((item) => item && item !== "-"))];
}

function parseNumber(text: string): number {
  return /^(\d+\.?\d*|\.\d+)(e\d+)?$/i.test(text) ? Number(text) : Number.NaN;
}

export function whole(min: number, max: number): Parse<number> {
  return (text, label) => {
    const isGrouped = /^\d{1,3}([,_ ]\d{3})+$/.test(text);
    const value = parseNumber(isGrouped ? text.replace(/\D/g, "") : text);
    if (Number.isInteger(value) && value >= min && value <= max) return value;
    throw new SetupError(`${label} must be a whole number from ${min} to ${max}; it is "${text}".`);
  };
}

export function decimal(min: number, max: number): Parse<number> {
  return (text, label) => {
    const value = parseNumber(text.replace(/^\$/, ""));
    if (value >= min && value <= max) return value;
    throw new SetupError(
      `${label} must be a number, with a point for decimals, from ${min} to ${max}; it is "${text}".`,
    );
  };
}

export const parsePort = whole(0, 65_535);

export function short(text: string, label: string): string {
  if (text.length > MAX_NAME) throw new SetupError(`${label} takes names of at most ${MAX_NAME} characters.`);
  return text;
}

export function choiceOf<const T extends string>(text: string, label: string, choices: readonly T[]): T {
  const choice = choices.find((item) => item.toLowerCase() === text.toLowerCase());
  if (!choice) throw new SetupError(`${label} takes ${choices.join(", ")}; "${text}" is none of them.`);
  return choice;
}

export function switchOf(text: string, label: string): boolean {
  return ["true", "1", "yes", "on"].includes(
    choiceOf(text, label, ["true", "1", "yes", "on", "false", "0", "no", "off"]),
  );
}

/** An address with or without its scheme. `port` is taken for a bare private host, and `strip` is cut off the path. */
export function addressOf(text: string, label: string, options: { port?: number; strip?: RegExp } = {}): Endpoint {
  const bare = !text.includes("://");
  const url = URL.parse(bare ? `http://${text.replace(/^(?=:\d+$)/, "127.0.0.1").replace(/^::1?$/, "[$&]")}` : text);
  // The text is not repeated: it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || /^https?$/.test(url.hostname)) {
    throw new SetupError(`${label} must be an address such as http://127.0.0.1:${options.port ?? 8080}.`);
  }
  if (url.search)
    throw new SetupError(`${label} must not have a "?" part. Put credentials before the host, as user:password@host.`);
  if (bare && !/:\d+(\/|$)/.test(text)) {
    if (options.port) url.port = String(options.port);
    else if (!isPrivateHost(url.hostname)) url.protocol = "https:";
  }
  // A server's "listen everywhere" is no address to dial.
  if (["0.0.0.0", "[::]"].includes(url.hostname)) url.hostname = "127.0.0.1";
  url.pathname = url.pathname.replace(/\/+$/, "").replace(options.strip ?? /$/, "");
  return endpointOf(url);
}

/** A key or token that is about to go into a header. */
export function secretOf(text: string | undefined, label: string): string | undefined {
  const secret = unquote(text ?? "").replace(/^Bearer\s+/i, "");
  if (/[^\x21-\x7e]/.test(secret))
    throw new SetupError(`${label} holds a space, a line break or a character outside ASCII. Copy it again.`);
  return secret || undefined;
}
