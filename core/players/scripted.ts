import { ProviderError } from "../models/failures.ts";
import { type Briefing, type Model, NO_USAGE, type Reply } from "../models/model.ts";
import { messageOf } from "../record/errors.ts";
import { blankInfo } from "../record/model-info.ts";
import type { Move, Script } from "../tasks/moves.ts";
import type { ScriptReply } from "../tasks/suite.ts";
import { ROUTER } from "../tools/surface.ts";

/**
 * A script's moves as function calls, and then its answer, however often that is asked for. Behind a router it reads
 * the catalog, and each tool before it first uses it.
 */
function* play(script: Script<ScriptReply>, briefing: Briefing): Generator<Move | string, never, string> {
  const { tools, translate = (move) => move } = briefing;
  const routed = tools.some((tool) => tool.name === ROUTER.call);
  const read = new Set<string>();
  let step = script.next();
  while (!step.done) {
    const { tool, args } = step.value;
    if (routed && read.size === 0) yield { tool: ROUTER.list, args: {} };
    if (routed && !read.has(tool)) yield { tool: ROUTER.describe, args: { name: tool } };
    read.add(tool);
    step = script.next(yield routed ? { tool: ROUTER.call, args: { name: tool, args } } : translate(step.value));
  }
  for (;;) yield typeof step.value === "string" ? step.value : JSON.stringify(step.value);
}

/** An agent that follows a script, one for each turn, through the same loop, tools and checks as any model. */
export function scriptedModel(
  name: string,
  scriptFor: (briefing: Briefing, turn: number) => Script<ScriptReply>,
): Model {
  const info = blankInfo({ name, api: "baseline", tier: "scripted" });
  return {
    info: () => info,
    converse(briefing) {
      let turn = 0;
      let moves = play(scriptFor(briefing, turn), briefing);
      let calls = 0;
      let result = "";
      return {
        addUser() {},
        addTurn() {
          moves = play(scriptFor(briefing, ++turn), briefing);
        },
        addResult(_call, text) {
          result = text;
        },
        async next(): Promise<Reply> {
          try {
            const move = moves.next(result).value;
            if (typeof move === "string") return { text: move, calls: [], usage: NO_USAGE };
            const { tool: name, args } = move;
            const call = { id: `call_${++calls}`, name, args, raw: JSON.stringify(args), repairs: [] };
            return { text: "", calls: [call], usage: NO_USAGE };
          } catch (error) {
            throw new ProviderError("rejected", `the script cannot go on: ${messageOf(error)}`);
          }
        },
      };
    },
  };
}
