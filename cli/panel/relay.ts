import { errorText, unreachable } from "../../core/models/failures.ts";
import type { Provider } from "../../core/models/provider.ts";
import { isObject, tryJson } from "../../core/record/json.ts";
import { patientFetch } from "../../core/system/patient-fetch.ts";
import { type Listening, serve } from "../../core/system/serve.ts";
import type { Seen } from "./bridge.ts";

const ROUTES = /^\/(api\/(version|tags|ps|show|chat|generate)|models|chat\/completions)$/;

/** Stands between the orchestrator and the provider, so that the orchestrator never holds the key. */
export function openRelay({ endpoint, apiKey, query }: Provider, seen: Seen): Promise<Listening> {
  const search = query ? `?${new URLSearchParams(query)}` : "";
  const headers = {
    "content-type": "application/json",
    ...endpoint.headers,
    ...(apiKey && { authorization: `Bearer ${apiKey}` }),
  };
  return serve(async (request) => {
    const { pathname } = new URL(request.url);
    // A web page on this machine must not be able to spend the key.
    if (!ROUTES.test(pathname) || request.headers.has("origin")) return new Response(null, { status: 404 });
    const body = (await request.text()) || undefined;
    const sent = tryJson(body ?? "");
    const tools = isObject(sent) && Array.isArray(sent.tools) ? sent.tools : undefined;
    if (tools) seen.tools = tools.map((tool) => String(tool?.function?.name));
    try {
      const response = await patientFetch(endpoint.url + pathname + search, {
        method: request.method,
        headers,
        body,
        signal: request.signal,
      });
      const init = {
        status: response.status,
        headers: { "content-type": response.headers.get("content-type") ?? "text/plain" },
      };
      if (response.ok) return new Response(response.body, init);
      const text = await response.text();
      if (tools) seen.failure = `HTTP ${response.status}: ${errorText(text)}`;
      return new Response(text, init);
    } catch (error) {
      if (!request.signal.aborted) seen.failure = unreachable(error).message;
      return new Response(null, { status: 502 });
    }
  });
}
