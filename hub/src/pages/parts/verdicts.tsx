import type { Row } from "../../../../core/ranking/rows.ts";
import type { Result } from "../../../../core/ranking/trial.ts";
import type { Milestone, ScenarioId } from "../../../../core/record/schema.ts";
import { oneLine, plural } from "../../../../core/record/text.ts";
import { shadeOf, statusText } from "../../../../core/render/words.ts";
import { MILESTONE_MEANINGS } from "../terms.ts";
import { useVisit } from "../visit.ts";
import { type Element, Joined } from "./basics.tsx";
import { Term } from "./term.tsx";

export function Verdict({ of }: { of: Pick<Result, "verdict" | "score"> }): Element {
  return <span class={`tag ${shadeOf(of)}`}>{of.verdict.replace("_", " ")}</span>;
}

/** How far a row can be believed. */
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

/** A trial's scores, each a link to its attempt. */
export function ScoreStrip(props: { id: string; scenarios: ScenarioId[]; scores: (number | null)[] }): Element {
  const visit = useVisit();
  const square = (scenario: ScenarioId, index: number): Element => {
    const score = props.scores[index] ?? null;
    if (score === null) return <span class="blank" title={`${oneLine(scenario)}: no score`} />;
    return (
      <a class={shadeOf({ score })} href={visit.toTrial(props.id, scenario)} title={oneLine(scenario)}>
        {score}
      </a>
    );
  };
  return <div class="strip">{props.scenarios.map(square)}</div>;
}
