import { groupBy } from "../../../core/ranking/stats.ts";
import { oneLine } from "../../../core/record/text.ts";
import { cohortDetail, cohortLabel } from "../../../core/report/words.ts";
import type { OwnerSummary } from "../store/owners.ts";
import { type Element, Pager, PastTheEnd, Search, Table } from "./parts/basics.tsx";
import type { Page } from "./parts/layout.tsx";
import { Term } from "./parts/term.tsx";
import { OwnerLink, Trials } from "./parts/trials.tsx";
import type { OwnerView } from "./site.ts";
import { link, useVisit } from "./visit.ts";

function Owner({ owner, trials, older }: OwnerView): Element {
  return (
    <>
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
            <Trials cohort={cohort} trials={group} named />
          </>
        );
      })}
      {older && <a href={link("/owner", { owner: owner.key, before: older })}>Older submissions</a>}
    </>
  );
}

export function ownerPage(view: OwnerView): Page {
  const { name } = view.owner;
  return {
    title: `Submissions of ${name}`,
    summary: `The trials that ${name} has sent.`,
    content: <Owner {...view} />,
  };
}

function Owners({ owners, hasMore }: { owners: OwnerSummary[]; hasMore: boolean }): Element {
  const { page, q } = useVisit().filters;
  const rows = owners.map((owner) => [<OwnerLink owner={owner} />, String(owner.rows), String(owner.trials)]);
  const none = page > 1 ? <PastTheEnd /> : <p>{q ? "No owner has that name." : "Nobody has sent a trial yet."}</p>;
  return (
    <>
      <p class="lead">
        Each <Term name="owner" /> that has sent a complete <Term name="trial" />.
      </p>
      <Search label="An owner's name" />
      {rows.length > 0
        ? [<Table headings={["Owner", "Models", "Trials"]} rows={rows} />, <Pager hasMore={hasMore} />]
        : none}
    </>
  );
}

export function ownersPage(owners: OwnerSummary[], hasMore: boolean): Page {
  return { title: "Owners", summary: "Who has sent results.", content: <Owners owners={owners} hasMore={hasMore} /> };
}
