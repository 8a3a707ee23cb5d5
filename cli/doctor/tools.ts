import { randomUUID } from "node:crypto";
import type { Witness } from "../../core/comfy/witness/witness.ts";
import { execute } from "../../core/episode/tool-calls.ts";
import type { RunContext } from "../../core/players/context.ts";
import { isOffered } from "../../core/record/profile.ts";
import { cut } from "../../core/record/text.ts";
import type { Progress } from "../../core/run/schedule.ts";
import { withWitness } from "../../core/run/target.ts";
import { Outage } from "../../core/system/errors.ts";
import { quoted } from "../../core/system/log.ts";
import type { Capability } from "../../core/tasks/suite.ts";
import { mendSchema } from "../../core/tools/mend-schema.ts";
import { ROUTER, type Surface, type ToolSession } from "../../core/tools/surface.ts";
import { inFolder } from "../../core/tools/workspace/folder.ts";

/** Those whose tools only ask, and need not be told what. */
const QUESTIONS: Capability[] = ["stats", "models", "queue"];

interface Question {
  pattern: string;
  name: string;
  args: Record<string, unknown>;
}

/** The calls that can be made with no knowledge of the server: those that need no argument but an action. */
function questionsFor({ server, tools, catalog, info }: Surface): Question[] {
  const patterns = QUESTIONS.flatMap((capability) => server?.capabilities[capability] ?? []);
  return [...new Set(patterns)].flatMap((pattern): Question[] => {
    const allowed = info.profile.allow.find((item) => item === pattern || item.startsWith(`${pattern}:`)) ?? pattern;
    const [name = "", action] = allowed.split(":");
    const args = action === undefined ? {} : { action };
    if (catalog !== null) return [{ pattern: allowed, name: ROUTER.call, args: { name, args } }];
    const { required = [] } = mendSchema(tools.find((tool) => tool.name === name)?.parameters ?? {});
    return (required as string[]).every((argument) => argument in args) ? [{ pattern: allowed, name, args }] : [];
  });
}

/** True if any of the server's answers came through the witness, or if there is no question to ask it. */
async function ask(context: RunContext, witness: Witness, session: ToolSession, progress: Progress): Promise<boolean> {
  const questions = questionsFor(context.surface);
  for (const [index, { pattern, name, args }] of questions.entries()) {
    const call = { id: `call_${index}`, name, args, raw: JSON.stringify(args), repairs: [] };
    const { ok, text } = await execute(context, witness, session, call, index);
    if (!ok) progress.warn(`${pattern} failed with no arguments: ${cut(text, 300)}`);
  }
  await session.close();
  const { served, refusedRoutes = [] } = await witness.close();
  if (refusedRoutes.length > 0) progress.say(`note: the witness does not serve ${refusedRoutes.join(", ")}.`);
  const reached = questions.filter((_question, index) => served.includes(index)).map(({ pattern }) => pattern);
  if (reached.length > 0) progress.say(`ok: ComfyUI is reached through the witness by ${reached.join(", ")}.`);
  else if (questions.length > 0) {
    progress.warn(
      "No call came to the witness, so no task could pass. Check that the profile puts {comfyui} in the variable or flag that the server reads.",
    );
  }
  return reached.length > 0 || questions.length === 0;
}

/** What an MCP server's author needs to know before a model plays. True if nothing is wrong. */
export async function checkServer(context: RunContext, progress: Progress): Promise<boolean> {
  const { surface, suite, checkpoint, withheld } = context;
  if (!surface.server) return true;
  for (const problem of surface.server.problems) progress.warn(problem);
  for (const { id, needs } of suite.scenarios) {
    if (!isOffered(surface.info.profile, id) && !withheld.has(id))
      progress.say(`note: ${id} is not offered: it needs ${needs.join(" and ")}.`);
  }
  const isReached = await withWitness(context, randomUUID(), (witness) =>
    inFolder({}, async (folder) => {
      const session = await surface.open({ url: witness.url, registryUrl: witness.registryUrl, checkpoint, folder });
      return ask(context, witness, session, progress).finally(() => session.close());
    }),
  ).catch((error) => {
    if (!(error instanceof Outage)) throw error;
    progress.warn(`A trial call failed: ${quoted(error.message)}`);
    return false;
  });
  return isReached && surface.server.problems.length === 0;
}
