import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

// A small MCP server. MODE makes it misbehave, and LOG is where it says what it saw.

const { SERVER, MODE, LOG } = process.env;
const note = (entry) => appendFileSync(LOG, `${JSON.stringify(entry)}\n`);
const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const helper = spawn(process.execPath, ["-e", "setTimeout(() => {}, 60_000)"], { stdio: "ignore" });
note({ pids: [process.pid, helper.pid], env: process.env });
console.log("a log line on the wrong stream");

const server = new McpServer({ name: "small", version: "3.1.4" });
let calls = 0;
server.registerTool("jobs", { description: `Counts the jobs. ${"More words. ".repeat(3_000)}The end.` }, async () => {
  if (MODE === "crash") process.exit(3);
  if (MODE === "hang") await new Promise(() => {});
  if (MODE === "invent") return text({ running: 0, pending: 0 });
  const queue = await (await fetch(`${SERVER}/queue`)).json();
  return text({ running: queue.queue_running.length, pending: queue.queue_pending.length, calls: ++calls });
});
server.registerTool("wipe", { description: "Deletes everything." }, () => text(note({ wiped: true })));
await server.connect(new StdioServerTransport());
