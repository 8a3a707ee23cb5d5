import type { EpisodeContext } from "../episode/context.ts";
import type { ScenarioId } from "../record/schema.ts";
import type { Budget } from "./budget.ts";

/** All that the players of one run share. */
export interface RunContext extends EpisodeContext {
  /** Why a scenario is not offered, where that is not for lack of tools. */
  withheld: Map<ScenarioId, string>;
  budget: Budget;
  /** The first pause before a provider is asked again. */
  retryUnitMs: number;
}
