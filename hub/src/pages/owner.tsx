import { groupBy } from "../../../core/ranking/stats.ts";
import { oneLine } from "../../../core/record/text.ts";
import { cohortDetail, cohortLabel } from "../../../core/report/words.ts";
import type { Element } from "./parts/basics.tsx";
import type { Page } from "./parts/layout.tsx";
import { Term } from "./parts/term.tsx";
import { Trials } from "./parts/trials.tsx";
import type { OwnerView } from "./site.ts";
import { link } from "./visit.ts";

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
