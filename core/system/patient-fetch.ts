import { Agent, type Dispatcher, Pool, ProxyAgent, fetch as undiciFetch } from "undici";
import { ProxyFailure, type ProxyServer, proxyDown, proxyFor, proxyRefusal } from "./proxy.ts";
import { TUNNEL_TIMEOUT_MS } from "./tunnel.ts";

/** Node's own fetch gives up after 300 s of silence, and a slow model or a tool that renders may keep it for longer. */
const PATIENCE = { headersTimeout: 0, bodyTimeout: 0 };

const direct = new Agent();
const proxyAgents = new Map<string, ProxyAgent>();

function getProxyAgent(proxy: ProxyServer): ProxyAgent {
  const key = JSON.stringify(proxy);
  const agent =
    proxyAgents.get(key) ??
    new ProxyAgent({
      uri: proxy.url,
      headers: proxy.headers,
      // Many proxies open tunnels to port 443 alone, so plain http is sent to them as it is.
      proxyTunnel: false,
      clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: TUNNEL_TIMEOUT_MS }),
    });
  proxyAgents.set(key, agent);
  return agent;
}

/** The proxy's part in a failed request, if it had one. undici gives a proxy's status only in its message. */
function blame(proxy: ProxyServer, cause: unknown): ProxyFailure | undefined {
  if (!(cause instanceof Error)) return undefined;
  const status = cause.message.match(/^Proxy .*\((\d{3})\)/)?.[1];
  if (status) return proxyRefusal(proxy, Number(status));
  // Only the proxy is ever dialled, and only its answer to CONNECT has a timeout.
  const { syscall, code } = cause as NodeJS.ErrnoException;
  const isDialling = cause instanceof AggregateError || syscall === "connect" || syscall === "getaddrinfo";
  const isSilent = /^UND_ERR_(PRX_CONN|(CONNECT|HEADERS)_TIMEOUT)$/.test(code ?? "");
  return isDialling || isSilent ? proxyDown(proxy, cause) : blame(proxy, cause.cause);
}

/** A fetch with no timeout of its own, which follows the proxy variables. It throws a ProxyFailure for a proxy's. */
export const patientFetch = (async (input, init) => {
  let proxy: ProxyServer | undefined;
  // Called again for each redirect, which may take another way.
  const dispatch: Dispatcher["dispatch"] = (options, handler) => {
    proxy = proxyFor(new URL(String(options.origin)));
    // On each request, since a ProxyAgent drops its own timeouts for plain http.
    return (proxy ? getProxyAgent(proxy) : direct).dispatch({ ...options, ...PATIENCE }, handler);
  };
  try {
    const dispatcher = { dispatch } as Dispatcher;
    return (await undiciFetch(input as string, { ...(init as object), dispatcher })) as unknown;
  } catch (error) {
    const cause = error instanceof Error ? error.cause : undefined;
    throw cause instanceof ProxyFailure ? cause : ((proxy && blame(proxy, cause)) ?? error);
  }
}) as typeof fetch;
