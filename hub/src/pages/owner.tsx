import { groupBy } from "../../../core/ranking/stats.ts";
import { oneLine } from "../../../core/record/text.ts";
import { cohortDetail, cohortLabel } from "../../../core/report/words.ts";
import { type Element, Pager, PastTheEnd, Search } from "./parts/basics.tsx";
import { Page } from "./parts/layout.tsx";
import { Term } from "./parts/term.tsx";
import { OwnerLink, Trials } from "./parts/trials.tsx";
import type { Owner, OwnerView } from "./site.ts";
import { link, useVisit } from "./visit.ts";

export function OwnerPage({ owner, trials, older }: OwnerView): Element {
  return (
    <Page title={`Submissions of ${owner.name}`} summary={`The trials that ${owner.name} has sent.`}>
      <p class="lead">
        What this <Term name="owner" /> (<code>{owner.key}</code>) has sent, newest first.
      </p>
      {groupBy(trials, ({ cohort }) => cohort.key).map((group) => {
        const [{ cohort }] = group;
        return (
          <>
            <h2>
              <a href={link("/", { cohort: cohort.key })}>{oneLine(cohortLabel(cohort))}</a>
              <small>{oneLine(cohortDetail(cohort))}</small>
            </h2>
            <Trials trials={group} named />
          </>
        );
      })}
      {older && <a href={link("/owner", { owner: owner.key, before: older })}>Older submissions</a>}
    </Page>
  );
}

export function OwnersPage({ owners, hasMore }: { owners: Owner[]; hasMore: boolean }): Element {
  const { page, q } = useVisit().filters;
  const items = owners.map((owner) => (
    <li>
      <OwnerLink owner={owner} />
    </li>
  ));
  const none = page > 1 ? <PastTheEnd /> : <p>{q ? "No owner has that name." : "Nobody has sent a trial yet."}</p>;
  return (
    <Page title="Owners" summary="Who has sent results.">
      <p class="lead">
        Each <Term name="owner" /> that has sent a complete <Term name="trial" />.
      </p>
      <Search label="An owner's name" />
      {items.length > 0 ? [<ul>{items}</ul>, <Pager hasMore={hasMore} />] : none}
    </Page>
  );
}
