import type { Evidence, Turn } from "../record/schema.ts";
import type { Capability, Scenario } from "./suite.ts";

// An agent program need not use a tool, so what a model's calls would show is read from the witness.

export const NO_CONTACT = "the agent never contacted the witness: it may have gone to ComfyUI directly, or not tried";

export function hasContacted(transcript: Turn[]): boolean {
  return transcript.some(({ role }) => role === "tool" || role === "request");
}

/** Whether the server did for the attempt what a tool of the scenario's family would have asked of it. */
export function wasServed({ needs }: Scenario, evidence: Evidence): boolean {
  const shown: Record<Capability, unknown[]> = {
    stats: evidence.stats,
    models: [...evidence.checkpoints, ...evidence.otherModels],
    packs: evidence.searches,
    queue: evidence.queues,
    render: evidence.jobs,
    graph: evidence.jobs,
    upload: evidence.uploads,
    metadata: [],
  };
  return needs.some((capability) => shown[capability].length > 0);
}
