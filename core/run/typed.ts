import { type Endpoint, endpointOf, isPrivateHost } from "../system/endpoint.ts";
import { SetupError } from "../system/errors.ts";

// Values as people type them. `label` names the setting in errors.

/** `set NAME="value"` on Windows, and some .env loaders, leave the quotes in. */
export function unquote(text: string): string {
  return text
    .trim()
    .replace(/^(["'])(.*)\1$/s, "$2")
    .trim();
}

export function listOf(text: string): string[] {
  const items = text.replace(/^\s*\[(.*)\]\s*$/s, "$1").split(/[\s,]+/);
  return [...new Set(items.map(unquote).filter((item) => item && item !== "-"))];
}

export function numberOf(text: string, label: string, range: { min: number; max: number; whole?: boolean }): number {
  const grouped = range.whole && /^\d{1,3}([,_ ]\d{3})+$/.test(text);
  const digits = grouped ? text.replace(/\D/g, "") : text;
  const value = /^(\d+\.?\d*|\.\d+)(e\d+)?$/i.test(digits) ? Number(digits) : Number.NaN;
  if (value >= range.min && value <= range.max && (!range.whole || Number.isInteger(value))) return value;
  const kind = range.whole ? "a whole number" : "a number, with a point for decimals,";
  throw new SetupError(`${label} must be ${kind} from ${range.min} to ${range.max}; it is "${text}".`);
}

export function choiceOf<const T extends string>(text: string, label: string, choices: readonly T[]): T {
  const choice = choices.find((item) => item === text.toLowerCase());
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
