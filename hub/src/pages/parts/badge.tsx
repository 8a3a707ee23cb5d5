import { badgeMarkdown } from "../../../../core/report/embed.ts";
import type { ModelView } from "../site.ts";
import { link, useVisit } from "../visit.ts";
import { type Element, Snippet } from "./basics.tsx";

/** It goes by the row's key, so no later upload of another setting or other weights takes its place. */
export function Badge({ cohort, row, pinned }: Pick<ModelView, "cohort" | "row" | "pinned">): Element {
  const visit = useVisit();
  const address = { model: row.key, owner: pinned?.owner.key, cohort: cohort.key, trust: visit.filters.trust?.join() };
  return (
    <>
      {pinned ? (
        <p class="muted">This badge shows {pinned.owner.name}'s own trials of this row. Nobody else can change it.</p>
      ) : (
        <p class="muted">
          This badge shows the row, which any owner can add to. For one that nobody else can change, take an{" "}
          <a href={`${visit.toModel(row.key)}#owners`}>owner's own badge</a>.
        </p>
      )}
      <img alt="This model's badge" src={link("/badge.svg", address)} />
      <Snippet label="Markdown" text={badgeMarkdown(visit.front.origin ?? "", address)} />
    </>
  );
}
