// A whole agent for `comfy-arena run --agent`, with no dependencies: a model's calls go to the arena's MCP server.
// It needs --agent-env OPENAI_BASE_URL, and OPENAI_API_KEY if the provider wants one.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { text } from "node:stream/consumers";

const { ARENA_MCP_URL, ARENA_MODEL, HOME, OPENAI_API_KEY = "none", OPENAI_BASE_URL } = process.env;
const MAX_ROUNDS = 30;
const PROVIDER_BROKE = 75;

function post(url, body, headers) {
  return fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json", ...headers },
    body: JSON.stringify(body),
  });
}

/** The arena's server keeps no session, so it needs no handshake. */
async function mcp(method, params) {
  const response = await post(ARENA_MCP_URL, { jsonrpc: "2.0", id: 1, method, params });
  const { result, error } = await response.json();
  return result ?? { content: [{ text: error.message }] };
}

async function ask(messages, tools) {
  const request = { model: ARENA_MODEL.replace(/^minimal\//, ""), messages, tools };
  const headers = { authorization: `Bearer ${OPENAI_API_KEY}` };
  const response = await post(`${OPENAI_BASE_URL}/chat/completions`, request, headers).catch(() => undefined);
  if (response?.ok) return (await response.json()).choices[0].message;
  console.error((await response?.text()) ?? "The provider did not answer.");
  // A 400 is about what was sent, such as a conversation that has grown too long.
  process.exit(response?.status === 400 ? 1 : PROVIDER_BROKE);
}

/** What is no JSON goes on as text, so that the model is told of its slip. */
function parsed(written) {
  try {
    return JSON.parse(written);
  } catch {
    return written;
  }
}

// A later turn is a new process, so the conversation is kept in a file.
const memory = `${HOME}/conversation.json`;
const messages = existsSync(memory) ? JSON.parse(readFileSync(memory, "utf8")) : [];
messages.push({ role: "user", content: await text(process.stdin) });
const tools = (await mcp("tools/list")).tools.map(({ name, description, inputSchema }) => ({
  type: "function",
  function: { name, description, parameters: inputSchema },
}));

for (let round = 0; round < MAX_ROUNDS; round++) {
  const reply = await ask(messages, tools);
  messages.push(reply);
  if (!reply.tool_calls?.length) {
    console.log(reply.content);
    break;
  }
  for (const { id, function: called } of reply.tool_calls) {
    const { content } = await mcp("tools/call", { name: called.name, arguments: parsed(called.arguments || "{}") });
    messages.push({ role: "tool", tool_call_id: id, content: content[0].text });
  }
}
writeFileSync(memory, JSON.stringify(messages));
