import { ProviderError } from "../models/failures.ts";
import type { Briefing, Model } from "../models/model.ts";
import type { ToolSpec } from "../record/schema.ts";
import { quoted } from "../system/log.ts";
import { CannotPlay } from "./ask.ts";

/** A refusal comes at once. A request that takes longer than this is being answered. */
const PATIENCE_MS = 20_000;
const HARMLESS: ToolSpec = {
  name: "echo",
  description: "Repeats a word.",
  parameters: { type: "object", properties: { word: { type: "string" } } },
};

/**
 * Stops the run if the provider refuses a request for its tools, and names the tool. No two providers word that alike,
 * and some name no tool, so it is found by asking again with fewer.
 */
export async function requireToolsTaken(model: Model, briefing: Briefing, signal: AbortSignal): Promise<void> {
  const refusalOf = async (tools: ToolSpec[]): Promise<string | undefined> => {
    const conversation = model.converse({ ...briefing, tools });
    conversation.addUser("Reply with the word OK.");
    const error = await conversation
      .next(AbortSignal.any([signal, AbortSignal.timeout(PATIENCE_MS)]))
      .catch((caught) => caught);
    signal.throwIfAborted();
    return error instanceof ProviderError && error.kind === "rejected" ? error.message : undefined;
  };
  const narrow = async (tools: ToolSpec[], refusal: string): Promise<CannotPlay> => {
    const middle = Math.floor(tools.length / 2);
    for (const half of middle > 0 ? [tools.slice(0, middle), tools.slice(middle)] : []) {
      const own = await refusalOf(half);
      if (own !== undefined) return narrow(half, own);
    }
    const what = tools.length === 1 ? `the tool "${tools[0]?.name}"` : `these ${tools.length} tools together`;
    return new CannotPlay(
      `The provider of ${model.info().name} refuses ${what} (${quoted(refusal)}). Change the server's tools, or use another provider.`,
    );
  };
  const refusal = await refusalOf(briefing.tools);
  if (refusal !== undefined && (await refusalOf([HARMLESS])) === undefined) throw await narrow(briefing.tools, refusal);
}
