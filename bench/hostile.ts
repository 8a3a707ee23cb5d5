import { figure } from "../core/record/text.ts";
import { ATTACKS } from "./hostile/attacks.ts";
import { ordinaryUpload } from "./hostile/records.ts";
import { HEAP_MB, verifyInSmallHeap } from "./hostile/verifier.ts";
import { judge } from "./measure.ts";

/** What an upload that is made to be expensive costs a hub, beside the largest ordinary one. */
export async function hostile(): Promise<void> {
  const ordinary = verifyInSmallHeap(await ordinaryUpload(4.9e6));
  for (const [name, attack] of Object.entries(ATTACKS)) {
    const { end, ms } = verifyInSmallHeap(await attack());
    const detail = `${figure(ms, 0)} ms, ${end}, within a heap of ${HEAP_MB} MB`;
    judge(`${name}, in ordinary uploads of 5 MB`, ms / ordinary.ms, { atMost: 8 }, detail);
  }
}
