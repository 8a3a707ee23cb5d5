import { z } from "zod";
import type { Usage } from "../record/schema.ts";
import type { Provider } from "./provider.ts";

/** For one reply: a hundred times the largest window, and more than any bill. */
const MOST = { inputTokens: 1e9, outputTokens: 1e9, cost: 1e6 };

/** Any number, since `dropImpossibleFigures` says what is wrong with one. JSON's 1e999 is read as Infinity. */
export const Figure = z
  .custom<number>((value) => typeof value === "number")
  .nullish()
  .catch(undefined);

/** What OpenAI's dialects and the gateways in front of them count, under either dialect's names. */
const WireUsage = z
  .object({
    prompt_tokens: Figure,
    completion_tokens: Figure,
    input_tokens: Figure,
    output_tokens: Figure,
    total_tokens: Figure,
    cost: Figure,
    is_byok: z.boolean().nullish().catch(undefined),
    cost_details: z.object({ upstream_inference_cost: Figure }).nullish().catch(undefined),
  })
  .nullish()
  .catch(undefined);

export function readUsage(wire: unknown): Usage {
  const usage = WireUsage.parse(wire);
  const inputTokens = usage?.prompt_tokens ?? usage?.input_tokens ?? null;
  const written = usage?.completion_tokens ?? usage?.output_tokens ?? null;
  // Gemini and xAI count thinking in the total alone, and bill it as output.
  const beyondInput = inputTokens === null ? 0 : (usage?.total_tokens ?? 0) - inputTokens;
  // With the user's own upstream key, a gateway's cost is its fee alone.
  const upstream = (usage?.is_byok && usage.cost_details?.upstream_inference_cost) || 0;
  return {
    inputTokens,
    outputTokens: beyondInput > Math.max(0, written ?? 0) ? beyondInput : written,
    cost: typeof usage?.cost === "number" ? usage.cost + upstream : null,
  };
}

/** A figure that cannot be true is unknown, and the user is told. */
export function dropImpossibleFigures(usage: Usage, model: string, warn: Provider["warn"]): Usage {
  const checked = (key: keyof Usage, what: string): number | null => {
    const figure = usage[key];
    if (figure === null || (figure >= 0 && figure <= MOST[key])) return figure;
    warn?.(`The provider of ${model} reports ${what} that cannot be true (${figure}), so it is recorded as unknown.`);
    return null;
  };
  return {
    inputTokens: checked("inputTokens", "a count of input tokens"),
    outputTokens: checked("outputTokens", "a count of output tokens"),
    cost: checked("cost", "a cost"),
  };
}
