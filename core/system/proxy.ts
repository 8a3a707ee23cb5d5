import { BlockList, isIP } from "node:net";
import { type Endpoint, endpointOf } from "./endpoint.ts";
import { Outage } from "./errors.ts";

// The usual proxy variables: which requests go through a proxy, and which proxy.

type Variables = Record<string, string | undefined>;

/** In the order in which they count for an https address. An http address takes only the last two. */
const PROXY_VARIABLES = ["https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY"];
const LOOPBACK = ["localhost", "127.0.0.0/8", "::1", "0.0.0.0", "::"];
/** Loopback for other programs, many of which know no ranges. */
const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "::1"];

export interface ProxyServer {
  /** The variable that names it. Messages give this, since the address is its owner's business. */
  variable: string;
  url: string;
  headers: Record<string, string>;
}

/** A request got no further than the proxy. */
export class ProxyFailure extends Outage {
  /** `what` follows "the proxy" in a sentence. */
  constructor(variable: string, what: string) {
    super(`the proxy in ${variable} ${what}`);
  }
}

export function proxyRefusal({ variable }: ProxyServer, status: number): ProxyFailure {
  // Some proxies answer a wrong password with 401.
  if (status !== 407 && status !== 401) return new ProxyFailure(variable, `refused the connection with HTTP ${status}`);
  return new ProxyFailure(variable, `answered HTTP ${status}: it needs the right user:password@ in its address`);
}

export function proxyDown({ variable }: ProxyServer, error: unknown): ProxyFailure {
  return new ProxyFailure(variable, `did not answer: ${(error as { code?: string }).code}`);
}

function readVariable(env: Variables, name: string): string {
  return (env[name] ?? "").trim().replace(/^(["'])(.*)\1$/s, "$2");
}

function parseProxyAddress(text: string): URL | null {
  return URL.parse(text.includes("://") ? text : `http://${text}`);
}

function listExemptions(env: Variables): string[] {
  return ["no_proxy", "NO_PROXY"].flatMap((name) => readVariable(env, name).split(/[\s,;]+/)).filter(Boolean);
}

export function bareHost(host: string): string {
  return host.toLowerCase().replace(/^\[|\]$|\.$/g, "");
}

export function portOf({ port, protocol }: URL): string {
  return port || (protocol === "https:" ? "443" : "80");
}

function isInRange(host: string, range: string): boolean {
  const [address = "", given] = range.split("/");
  const familyOf = (ip: string) => (isIP(ip) === 6 ? "ipv6" : "ipv4");
  const width = isIP(address) === 6 ? 128 : 32;
  const bits = given ? Number(given) : width;
  if (!isIP(address) || !Number.isInteger(bits) || bits < 0 || bits > width) return false;
  const list = new BlockList();
  list.addSubnet(address, bits, familyOf(address));
  return list.check(host, familyOf(host));
}

/** Whether one entry of NO_PROXY covers an address. A name covers its subdomains, with or without a leading dot. */
function covers(entry: string, url: URL): boolean {
  const [, name = entry, port = portOf(url)] = entry.match(/^(\[.*\]|[^:]*):(\d+)$/) ?? [];
  if (port !== portOf(url)) return false;
  if (name === "*") return true;
  const host = bareHost(url.hostname);
  const exempt = bareHost(name).replace(/^\*?\./, "");
  return isIP(host) ? isInRange(host, exempt) : `.${host}`.endsWith(`.${exempt}`);
}

/** The variable whose proxy a request to `url` goes through. Undefined if it goes direct. */
export function proxyVariableFor(url: URL, env: Variables = process.env): string | undefined {
  const variable = PROXY_VARIABLES.slice(url.protocol === "https:" ? 0 : 2).find((name) => readVariable(env, name));
  const isDirect = !variable || [...LOOPBACK, ...listExemptions(env)].some((entry) => covers(entry, url));
  return isDirect ? undefined : variable;
}

/** A value that cannot be used fails only the requests that need it, so a run on loopback never does. */
export function proxyFor(url: URL, env: Variables = process.env): ProxyServer | undefined {
  const variable = proxyVariableFor(url, env);
  if (!variable) return undefined;
  const address = parseProxyAddress(readVariable(env, variable));
  if (!address || !/^https?:$/.test(address.protocol))
    throw new ProxyFailure(variable, "must be an http or https address, such as http://proxy.example:3128");
  const { authorization } = endpointOf(address).headers;
  return { variable, url: address.origin, headers: authorization ? { "proxy-authorization": authorization } : {} };
}

export function proxySecrets(env: Variables): Endpoint["secrets"] {
  const addresses = PROXY_VARIABLES.flatMap((name) => parseProxyAddress(readVariable(env, name)) ?? []);
  return addresses.flatMap((address) => endpointOf(address).secrets);
}

/** What to add to the variables of a program that is handed a proxy, so that it reaches the witness directly. */
export function loopbackExemption(env: Variables): Variables {
  if (!Object.keys(env).some((name) => /^(https?|all)_proxy$/i.test(name))) return {};
  const given = listExemptions(env);
  // Most programs take "*" only when it stands alone.
  const list = given.includes("*") ? "*" : [...new Set([...given, ...LOOPBACK_NAMES])].join();
  return { no_proxy: list, NO_PROXY: list };
}
