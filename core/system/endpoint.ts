import { unescape as decode } from "node:querystring";

/** A service's address, with any credentials moved out of the URL so that it is safe to print. */
export interface Endpoint {
  url: string;
  headers: Record<string, string>;
  secrets: string[];
}

export function endpointOf(address: string | URL): Endpoint {
  const { origin, pathname, username, password } = new URL(address);
  const url = origin + pathname.replace(/\/+$/, "");
  if (!username && !password) return { url, headers: {}, secrets: [] };
  const basic = Buffer.from(`${decode(username)}:${decode(password)}`).toString("base64");
  return { url, headers: { authorization: `Basic ${basic}` }, secrets: [basic, decode(password || username)] };
}

/** Whether a host name means something only on its owner's network. */
export function isPrivateHost(hostname: string): boolean {
  return !hostname.includes(".") || /^[\d.]+$|^\[|\.(local|lan|home|internal|localhost|arpa|ts\.net)$/.test(hostname);
}
