import { z } from "zod";

/** One entry of panel-smoke.json. It keeps the original arena's fields, and adds to them. */
export const SmokeResult = z.looseObject({
  /** Absent in the original's entries, whose PASS was not checked. */
  smokeVersion: z.literal(1).optional(),
  model: z.string(),
  verdict: z.enum(["PASS", "CHOKED", "NO-START"]),
  reason: z.string().default("from the original arena's script; unverified"),
});
export type SmokeResult = z.infer<typeof SmokeResult>;
