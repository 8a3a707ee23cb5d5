import { drawTask, scenarioOf } from "../../core/tasks/suite.ts";
import { DEFAULT_SUITE } from "../../core/tasks/suites/catalog.ts";
import { served } from "./arena.ts";
import { streamOf } from "./streams.ts";

export const QUEUE_CALL = { name: "call_tool", arguments: { name: "queue", args: { action: "list" } } };
/** A seed, and the true answer to the queue scenario that it draws. */
export const QUEUE_SEED = "1";
const { waitingJobs } = drawTask(DEFAULT_SUITE, scenarioOf(DEFAULT_SUITE, "queue"), Number(QUEUE_SEED), "").staging;
export const QUEUE_ANSWER = JSON.stringify({ running: 0, pending: waitingJobs });
const DIALECTS = { "/api/chat": "ollama", "/v1/chat/completions": "openai", "/v1/responses": "responses" };
const USAGE = { prompt_tokens: 100, completion_tokens: 10 };

export const failure = (status, body, headers) => () =>
  new Response(typeof body === "string" ? body : JSON.stringify(body), { status, headers });

export function ollamaReply(message, rest = {}) {
  return {
    message: { role: "assistant", content: "", ...message },
    done: true,
    done_reason: "stop",
    prompt_eval_count: 100,
    eval_count: 10,
    ...rest,
  };
}

export function openAiReply(message, { finish = "stop", ...rest } = {}) {
  return {
    choices: [{ message: { role: "assistant", content: null, ...message }, finish_reason: finish }],
    usage: USAGE,
    ...rest,
  };
}

export const ollamaCall = (call = QUEUE_CALL, rest = {}) =>
  ollamaReply({ tool_calls: [{ id: "c1", function: call }], ...rest });
export const wireCall = (call = QUEUE_CALL, id = "c1") => ({
  id,
  type: "function",
  function: { name: call.name, arguments: JSON.stringify(call.arguments) },
});
export const openAiCall = (call = QUEUE_CALL, rest) => openAiReply({ tool_calls: [wireCall(call)] }, rest);

/** The queue as a tool gave it, with a guess in each field that another task asks for. */
export function queueAnswer(messages) {
  const fields = [...messages[1].content.matchAll(/"(\w+)": "</g)].map(([, field]) => [field, "a guess"]);
  return JSON.stringify({ ...Object.fromEntries(fields), ...JSON.parse(messages.at(-1).content) });
}

/** A model that lists the queue and reports it, whatever it is asked: PASS on `queue`, FAIL on the others. */
export function queueReader(rest) {
  return ({ messages, tools = [] }, dialect) => {
    const isDirect = tools.length > 0 && !tools.some((tool) => tool.function?.name === QUEUE_CALL.name);
    const call = isDirect ? { name: "queue", arguments: QUEUE_CALL.arguments.args } : QUEUE_CALL;
    if (messages.at(-1).role !== "tool") return dialect === "ollama" ? ollamaCall(call) : openAiCall(call, rest);
    const content = queueAnswer(messages);
    return dialect === "ollama" ? ollamaReply({ content }) : openAiReply({ content }, rest);
  };
}

/**
 * A stand-in that speaks every dialect. `replies` is a function of the request, or a list whose last item repeats. An
 * item is a body, or a function that gives a body or a Response. A body is streamed, as `pieces` says, if that is asked.
 * `route` may answer any request first.
 */
export async function fakeProvider(
  replies,
  { models = ["pebble:4b"], show = () => ({}), ps = {}, key, pieces, route } = {},
) {
  const provider = { chats: [], urls: [], headers: [], events: [], loaded: new Set(), down: false };
  const digest = (name) => Buffer.from(name).toString("hex");
  const { url, close } = await served(async (request) => {
    const path = new URL(request.url).pathname;
    provider.urls.push(request.url);
    const body = request.method === "POST" ? await request.json() : {};
    if (provider.down) return new Response("gone", { status: 502 });
    const routed = await route?.(path, body);
    if (routed) return routed;
    if (key && request.headers.get("authorization") !== `Bearer ${key}`)
      return Response.json({ error: { message: "Incorrect API key" } }, { status: 401 });
    const known = {
      "/v1/models": () => ({ object: "list", data: models.map((id) => ({ id })) }),
      "/api/version": () => ({ version: "0.24.0" }),
      "/api/tags": () => ({ models: models.map((name) => ({ name, digest: digest(name) })) }),
      "/api/show": () => ({
        capabilities: ["completion", "tools"],
        details: { family: "pebble", parameter_size: "4.0B", quantization_level: "Q4_K_M" },
        ...show(body.model),
      }),
      "/api/ps": () => ({
        models: [...provider.loaded].map((name) => ({
          name,
          digest: digest(name),
          size: 3e9,
          size_vram: 3e9,
          context_length: 16_384,
          ...ps,
        })),
      }),
    }[path];
    if (known) return Response.json(known());
    const dialect = DIALECTS[path] ?? (path === "/api/generate" ? "ollama" : undefined);
    if (!dialect) return new Response("404 page not found", { status: 404 });
    if (!models.includes(body.model))
      return Response.json({ error: { message: `The model ${body.model} does not exist` } }, { status: 404 });
    if (body.keep_alive === 0 || body.messages?.length === 0) {
      provider.events.push(`${body.keep_alive === 0 ? "unload" : "load"} ${body.model}`);
      provider.loaded[body.keep_alive === 0 ? "delete" : "add"](body.model);
      return Response.json({ done: true });
    }
    provider.chats.push(body);
    provider.headers.push(request.headers);
    const next = Array.isArray(replies) ? (replies[provider.chats.length - 1] ?? replies.at(-1)) : replies;
    const reply = typeof next === "function" ? await next(body, dialect) : next;
    if (reply instanceof Response) return reply;
    return body.stream ? streamOf(reply, dialect, body, pieces) : Response.json(reply);
  });
  const named = { models: models.join() };
  return Object.assign(provider, {
    url,
    close,
    ollama: { ...named, "base-url": url },
    openai: { ...named, api: "openai", "base-url": `${url}/v1` },
    responses: { ...named, api: "responses", "base-url": `${url}/v1` },
  });
}
