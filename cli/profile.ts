import { CAPABILITIES } from "../core/tasks/suite.ts";
import { meeting } from "../core/tools/roles.ts";
import { initProfile } from "./profile-init.ts";
import type { Terminal } from "./terminal.ts";

export async function init(
  terminal: Terminal,
  command: string[],
  { out, env = [], url }: { out: string; env?: string[]; url?: string },
): Promise<void> {
  const calls = await initProfile({ command, env, url, file: out });
  for (const { pattern, isAllowed, capabilities } of calls) {
    const role = capabilities.length > 0 ? `allowed, for ${capabilities.join(" and ")}` : "allowed";
    terminal.say(`  ${pattern}: ${isAllowed ? role : "not allowed"}`);
  }
  const found = calls.flatMap(({ capabilities }) => capabilities);
  const lacking = CAPABILITIES.filter((need) => !meeting(need).some((capability) => found.includes(capability)));
  terminal.say(
    `Wrote ${out}. It is a guess from the tools' names, and a model can run all that it allows, so read it.`,
  );
  if (lacking.length > 0)
    terminal.say(`No tool was found for: ${lacking.join(", ")}. A scenario that needs one is NOT_OFFERED.`);
  if (!lacking.includes("packs"))
    terminal.say("Put {registry} in the variable that the server reads the node registry's address from.");
  terminal.say(`Then check it: comfy-arena doctor --tools ${out} --comfyui sandbox`);
}
