import type { Row } from "../../../../core/ranking/rows.ts";
import type { Result } from "../../../../core/ranking/trial.ts";
import type { Milestone } from "../../../../core/record/schema.ts";
import { oneLine, plural } from "../../../../core/record/text.ts";
import { shadeOf, statusText } from "../../../../core/report/words.ts";
import type { TrialLine } from "../site.ts";
import { MILESTONE_MEANINGS } from "../terms.ts";
import { useVisit } from "../visit.ts";
import { type Element, Joined } from "./basics.tsx";
import { Term } from "./term.tsx";

/** A size that was not reached has no result. */
export function Verdict({ of }: { of: Pick<Result, "verdict" | "score"> | undefined }): Element {
  if (!of) return <span class="tag blank">not reached</span>;
  return <span class={`tag ${of.verdict === "ERROR" ? "error" : shadeOf(of)}`}>{of.verdict.replace("_", " ")}</span>;
}

/** What a row's score rests on. */
export function Evidence({ row }: { row: Row }): Element {
  const trials = plural(row.trials, "trial");
  if (row.model.api === "imported") {
    return (
      <>
        <Term name="imported">{statusText(row)}</Term>
        <small>{trials}</small>
      </>
    );
  }
  if (!useVisit().isHub) return <>{trials}</>;
  return (
    <>
      <Joined parts={[<Term name={row.status} />, row.contested && <Term name="contested" />]} by=", " />
      <small>{`${plural(row.owners, "owner")} · ${trials} · ${row.trust.join(", ")}`}</small>
    </>
  );
}

export function Conditions({ of }: { of: Milestone[] }): Element {
  return (
    <ol class="conditions">
      {of.map(({ name, met }) => (
        <li class={met ? "met" : "unmet"}>
          <b>{`${met ? "✓" : "✗"} ${name}`}</b>
          <small>{`${met ? "Met" : "Not met"}. ${MILESTONE_MEANINGS[name] ?? ""}`}</small>
        </li>
      ))}
    </ol>
  );
}

/**
 * A trial's scores and gaps, each a link to its attempt. Squares that are not `named` are for trials that stand above
 * each other, and can be told by their place.
 */
export function ScoreStrip({ id, scores, named }: TrialLine & { named: boolean }): Element {
  const visit = useVisit();
  const squares = [...scores].map(([scenario, score]) => {
    if (score === null || score === "left") return null;
    const text = `${oneLine(scenario)}: ${score}`;
    const points = typeof score === "number" ? score : null;
    return (
      <a
        class={score === "ERROR" ? "error" : shadeOf({ score: points })}
        href={visit.toTrial(id, scenario)}
        title={text}
      >
        {named ? text : (points ?? "–")}
      </a>
    );
  });
  return <div class="strip">{squares}</div>;
}
