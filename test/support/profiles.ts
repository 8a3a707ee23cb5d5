import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openArena, ROOT, scratch } from "./arena.ts";
import { fakeProvider, openAiCall, openAiReply, queueAnswer } from "./provider.ts";

export const SCRIPTED_SERVER = join(ROOT, "test/support/scripted-server.ts");
export const JOBS = { name: "jobs", does: "queue" };
export const SUBMIT = { name: "submit", does: "submit", inputSchema: { properties: { workflow: { type: "object" } } } };

/** The path of a profile for a scripted server with these tools. Its first tool shows the queue. */
export function profileOf(tools, { spec, env, ...change } = {}) {
  const path = join(scratch(), "profile.json");
  const profile = {
    profileVersion: 2,
    name: "scripted",
    command: ["{node}", SCRIPTED_SERVER],
    env: { COMFYUI_URL: "{comfyui}", SPEC: JSON.stringify({ tools, ...spec }), ...env },
    allow: tools.map(({ name }) => name),
    capabilities: { queue: [tools[0].name] },
    ...change,
  };
  writeFileSync(path, JSON.stringify(profile));
  return path;
}

/** Makes each `[tool, args]` call in one attempt, and gives the calls as the transcript has them. */
export async function callsThrough(tools, calls) {
  const { play, close } = await openArena({ tools });
  onTestFinished(close);
  const { transcript } = await play("queue", function* () {
    for (const [tool, args = {}] of calls) yield { tool, args };
    return "Done.";
  });
  return transcript.filter(({ role }) => role === "tool");
}

/** A model that calls `jobs`, and reports what it said. */
export const jobsReader = () =>
  fakeProvider(({ messages }) =>
    messages.at(-1).role === "tool"
      ? openAiReply({ content: queueAnswer(messages) })
      : openAiCall({ name: "jobs", arguments: {} }),
  );
