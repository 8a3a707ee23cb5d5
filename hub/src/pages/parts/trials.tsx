import type { ScenarioId } from "../../../../core/record/schema.ts";
import { plural, shellWord } from "../../../../core/record/text.ts";
import { namesApart } from "../../../../core/report/distinctions.ts";
import { money } from "../../../../core/report/words.ts";
import { type Gap, getPoints } from "../scores.ts";
import type { Owner, TrialLine } from "../site.ts";
import { STATE_TEXTS, type TrialState } from "../terms.ts";
import { link, useVisit } from "../visit.ts";
import { type Element, Joined, Name, Snippet, timeText } from "./basics.tsx";
import { Term } from "./term.tsx";
import { ScoreStrip } from "./verdicts.tsx";

function listGaps({ scores }: TrialLine, gap: Gap): ScenarioId[] {
  return [...scores.keys()].filter((id) => scores.get(id) === gap);
}

/** A complete trial's score, or how far another has come. Its points are no score, since the easiest tasks come first. */
export function resultText(line: TrialLine): string {
  const { state, total, max } = line;
  if (state === "counted" || state === "repeat") return `${total}/${max}`;
  const scores = [...line.scores.values()];
  const [errors, unreached] = [listGaps(line, "ERROR").length, listGaps(line, "not reached").length];
  const played = scores.filter((score) => typeof score === "number").length;
  const isOfAll = state === "chosen" || state === "incomplete";
  const asked = isOfAll ? scores.length : scores.filter((score) => score !== null).length;
  return [
    `${played} of ${plural(asked, asked < scores.length ? "chosen task" : "task")} played`,
    played > 0 && `for ${plural(total, "point")}`,
    unreached > 0 && `${unreached} not reached`,
    errors > 0 && `${errors} in ERROR`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function Left({ of }: { of: TrialLine }): Element | null {
  const left = listGaps(of, "left");
  if (left.length === 0 || left.length === of.scores.size) return null;
  return (
    <small>
      Left: <Joined parts={left.map((id) => <Name of={id} />)} by=", " />
    </small>
  );
}

/** What would make these trials count. */
export function HowToFinish({ trials }: { trials: TrialLine[] }): Element {
  const { path = "" } = useVisit().front.folder ?? {};
  const has = (...states: TrialState[]): boolean => trials.some(({ state }) => states.includes(state));
  return (
    <>
      {has("interrupted", "silent", "failed") && (
        <>
          <Snippet
            label="To finish, play what is left and the ERRORs again:"
            text={`comfy-arena run --resume --out ${shellWord(path)}`}
          />
          <small>
            That goes on with the folder's last run. For an earlier one, add its <code>--suite</code>,{" "}
            <code>--models</code> and other settings.
          </small>
        </>
      )}
      {has("chosen") && (
        <p class="legend">
          A run of chosen tasks is finished, and is never ranked. For a score, run without <code>--scenarios</code>.
        </p>
      )}
    </>
  );
}

export function OwnerLink({ owner }: { owner: Owner }): Element {
  return <a href={link("/owner", { owner: owner.key })}>{owner.name}</a>;
}

function TrialItem({ line, name }: { line: TrialLine; name?: string }): Element {
  const { id, seed, scores, state, when, sender, device, cost } = line;
  const hasHoles = [...scores.keys()].some((scenario) => getPoints(scores, scenario) === null);
  return (
    <li>
      <div>
        <a href={useVisit().toTrial(id)}>
          <Joined
            parts={[name !== undefined && <Name of={name} />, resultText(line), seed !== null && `seed ${seed}`]}
          />
        </a>
        <small>
          <Joined
            parts={[
              state !== "counted" && <b>{STATE_TEXTS[state]}</b>,
              timeText(when),
              sender && <OwnerLink owner={sender} />,
              sender && <Term name={sender.trust} />,
              device && <Name of={device} />,
              cost ? money(cost) : "",
            ]}
          />
        </small>
      </div>
      <div>
        <ScoreStrip {...line} named={hasHoles} />
        <Left of={line} />
      </div>
    </li>
  );
}

/** Each trial with its attempts' scores. `named` is for a list of several models. */
export function Trials({ trials, named }: { trials: TrialLine[]; named?: boolean }): Element {
  const nameOf = namesApart(trials.map(({ row, model }) => ({ key: row, model })));
  return (
    <>
      <ul class="trials">
        {trials.map((line) => (
          <TrialItem line={line} name={named ? nameOf({ key: line.row, model: line.model }) : undefined} />
        ))}
      </ul>
      <HowToFinish trials={trials} />
    </>
  );
}
