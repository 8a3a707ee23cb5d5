import { messageOf } from "../record/errors.ts";
import type { Endpoint } from "../system/endpoint.ts";
import { Outage } from "../system/errors.ts";
import { patientFetch } from "../system/patient-fetch.ts";
import { ProxyFailure } from "../system/proxy.ts";
import { findShortcut } from "../system/serve.ts";

// One request to a service, and its whole answer.

const REDIRECTS = [301, 302, 303, 307, 308];
const KEEP_THE_METHOD = [307, 308];
const MAX_REDIRECTS = 5;

export interface Answer {
  status: number;
  headers: Headers;
  body: ArrayBuffer;
}

/** Nothing answered. */
export class NoAnswer extends Outage {
  /** The service itself did answer, with a redirect that led nowhere. */
  readonly wasRedirected: boolean;
  readonly isProxyAtFault: boolean;

  constructor(service: string, error: unknown, wasRedirected: boolean) {
    // The code, where there is one: the message holds the server's address, which is its owner's business.
    const code = (error as { cause?: { code?: string } }).cause?.code;
    super(`${service} did not answer (${code ?? messageOf(error)})`);
    this.wasRedirected = wasRedirected;
    this.isProxyAtFault = error instanceof ProxyFailure;
  }
}

/** Whether an address is the service's own, or the same host's over https. */
function isOwn({ url }: Endpoint, { origin }: URL): boolean {
  const own = new URL(url).origin;
  return origin === own || origin === own.replace(/^http:/, "https:");
}

/** undici's fetch takes no FormData but its own, and would send the words "[object FormData]". */
async function withPlainBody(init: RequestInit): Promise<RequestInit> {
  if (!(init.body instanceof FormData)) return init;
  const encoded = new Response(init.body);
  const body = await encoded.arrayBuffer();
  return { ...init, body, headers: { ...init.headers, "content-type": encoded.headers.get("content-type") ?? "" } };
}

/** Redirects are followed here: fetch would take a header such as X-Api-Key along to another host. */
export async function exchange(endpoint: Endpoint, service: string, path: string, init: RequestInit): Promise<Answer> {
  let sent = await withPlainBody(init);
  let redirects = 0;
  try {
    for (let url = new URL(endpoint.url + path); redirects <= MAX_REDIRECTS; redirects++) {
      const response = await (findShortcut(url) ?? patientFetch)(url, {
        ...sent,
        headers: { ...(isOwn(endpoint, url) && endpoint.headers), ...sent.headers },
        redirect: "manual",
        // A proxy's stored answer would be false evidence.
        cache: "no-store",
      });
      const { status, headers } = response;
      const body = await response.arrayBuffer();
      const location = headers.get("location");
      if (!REDIRECTS.includes(status) || location === null) return { status, headers, body };
      url = new URL(location, url);
      if (!KEEP_THE_METHOD.includes(status)) sent = { signal: init.signal };
    }
    throw new Error("too many redirects");
  } catch (error) {
    throw new NoAnswer(service, error, redirects > 0);
  }
}
