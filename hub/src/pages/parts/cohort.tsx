import { HEADROOM_BYTES } from "../../../../core/ranking/quantization.ts";
import { figure, oneLine } from "../../../../core/record/text.ts";
import { gigabytes } from "../../../../core/report/words.ts";
import type { Filters } from "../../views/filters.ts";
import { useVisit } from "../visit.ts";
import { type Element, Notice } from "./basics.tsx";
import { Term } from "./term.tsx";

/** Says so where a cohort's results were not verified on a real server. */
export function UnverifiedNotice(): Element | null {
  const { cohort } = useVisit();
  if (!cohort || cohort.kind === "real") return null;
  if (cohort.kind === "sandbox") {
    return (
      <Notice>
        These trials ran on the <Term name="sandbox" />, not on a real ComfyUI.
      </Notice>
    );
  }
  return (
    <Notice>
      These results are <Term name="imported" /> and unverified. They come with no evidence, and do not compare with any
      other board.
    </Notice>
  );
}

/** The filters that a page is under, where it has no choices of its own. */
export function Filtered({ by }: { by?: Partial<Filters> }): Element | null {
  const visit = useVisit();
  const { tier, trust, vram } = by ?? visit.filters;
  const parts = [
    vram && `models that leave ${gigabytes(HEADROOM_BYTES)} of a ${figure(vram, 2)} GB card for ComfyUI`,
    tier && `the tier ${tier}`,
    trust && `${trust.join(" and ")} uploads`,
  ].filter(Boolean);
  if (parts.length === 0) return null;
  return (
    <p class="muted">
      Only {oneLine(parts.join(", and "))}.{" "}
      <a href={visit.toSelf({ tier: undefined, trust: undefined, vram: undefined })}>Show all</a>
    </p>
  );
}
