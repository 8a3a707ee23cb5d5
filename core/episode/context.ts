import type { Services } from "../comfy/witness/witness.ts";
import type { Share } from "../record/fit.ts";
import type { Redact } from "../record/redact.ts";
import type { Limits } from "../record/schema.ts";
import type { Suite } from "../tasks/suite.ts";
import type { Surface } from "../tools/surface.ts";
import type { References } from "./references/references.ts";

/** The target, the tools and the rules, which any number of episodes may share. */
export interface EpisodeContext {
  suite: Suite;
  share: Share;
  services: Services;
  surface: Surface;
  references: References;
  checkpoint: string;
  limits: Limits;
  redact: Redact;
  signal: AbortSignal;
  toolTimeoutMs: number;
}
