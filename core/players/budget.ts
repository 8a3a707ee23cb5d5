import type { Reply } from "../models/model.ts";
import type { ModelInfo } from "../record/schema.ts";
import { money } from "../report/words.ts";
import { SetupError } from "../system/errors.ts";

/** The run cannot go on. The attempt under way is dropped, and `--resume` plays it again. */
export class Stop extends Error {}

export interface Budget {
  spent: { tokens: number; cost: number };
  /** Throws a Stop once a cap is reached. Asked before every request, so a cap is passed by at most those under way. */
  check(): void;
  charge(reply: Pick<Reply, "usage" | "fault">): void;
}

export function createBudget({ maxCost, maxTokens }: { maxCost?: number; maxTokens?: number }): Budget {
  const spent = { tokens: 0, cost: 0 };
  return {
    spent,
    check() {
      if (maxCost !== undefined && spent.cost >= maxCost)
        throw new Stop(`--max-cost ${maxCost} is spent, at ${money(spent.cost)}`);
      if (maxTokens !== undefined && spent.tokens >= maxTokens) throw new Stop(`--max-tokens ${maxTokens} is spent`);
    },
    charge({ usage, fault }) {
      spent.tokens += (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0);
      spent.cost += usage.cost ?? 0;
      // A reply that was broken off has no counters, whatever the provider.
      if (fault) return;
      if (maxCost !== undefined && usage.cost === null) throw noFigures("cost", "Use --max-tokens instead.");
      if (maxTokens !== undefined && usage.outputTokens === null) throw noFigures("tokens", "Leave it out.");
    },
  };
}

/** Ollama never reports a cost, so a cap on it is refused before anything is asked. */
export function requireCostFigures({ maxCost }: { maxCost?: number }, models: ModelInfo[]): void {
  if (maxCost !== undefined && models.some(({ api }) => api === "ollama"))
    throw noFigures("cost", "Use --max-tokens instead.");
}

function noFigures(what: "cost" | "tokens", fix: string): SetupError {
  return new SetupError(
    `--max-${what} cannot be kept: the provider gives no figures for ${what}, or none that can be true. ${fix}`,
  );
}
