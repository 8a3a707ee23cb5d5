import type { Services } from "../comfy/witness/witness.ts";
import type { Budget } from "../players/budget.ts";
import type { Share } from "../record/fit.ts";
import type { Redact } from "../record/redact.ts";
import type { Limits, ScenarioId } from "../record/schema.ts";
import type { Suite } from "../tasks/suite.ts";
import type { Surface } from "../tools/surface.ts";
import type { References } from "./references/references.ts";

/** All that the attempts of one run share. */
export interface RunContext {
  suite: Suite;
  share: Share;
  services: Services;
  surface: Surface;
  references: References;
  /** Why a scenario is not offered, where that is not for lack of tools. */
  withheld: Map<ScenarioId, string>;
  checkpoint: string;
  limits: Limits;
  budget: Budget;
  redact: Redact;
  signal: AbortSignal;
  retryUnitMs: number;
  toolTimeoutMs: number;
}
