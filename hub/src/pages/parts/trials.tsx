import type { Cohort } from "../../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../../core/record/schema.ts";
import { plural, shellWord } from "../../../../core/record/text.ts";
import { namesApart } from "../../../../core/report/distinctions.ts";
import { money } from "../../../../core/report/words.ts";
import type { Gap } from "../scores.ts";
import type { Sender, TrialLine, TrialState } from "../site.ts";
import { link, useVisit } from "../visit.ts";
import { type Element, Joined, Name, Snippet, timeText } from "./basics.tsx";
import { Term } from "./term.tsx";
import { ScoreStrip } from "./verdicts.tsx";

export const STATE_TEXTS: Record<TrialState, string> = {
  counted: "counted",
  repeat: "not counted: this seed had been played already",
  incomplete: "not counted: incomplete",
  chosen: "a run of chosen tasks",
  queued: "queued",
  playing: "under way",
  silent: "interrupted, or stalled: its run has gone silent",
  interrupted: "interrupted",
  failed: "unfinished",
  replayed: "unfinished, and not needed: this seed has been played in full",
};

export type Course = Pick<TrialLine, "state" | "scores" | "gaps" | "total">;

function listGaps({ gaps }: Course, kind: Gap): ScenarioId[] {
  return [...gaps].filter(([, gap]) => gap === kind).map(([id]) => id);
}

export function isComplete({ state }: Pick<Course, "state">): boolean {
  return state === "counted" || state === "repeat";
}

/** How far an incomplete trial has come. Its points are no score, since the easiest tasks come first. */
export function progressText(course: Course): string {
  const { state, scores, gaps, total } = course;
  const [errors, unreached] = [listGaps(course, "ERROR").length, listGaps(course, "not reached").length];
  const played = scores.filter((score) => score !== null).length - unreached;
  const asked = state === "chosen" || state === "incomplete" ? scores.length : played + gaps.size;
  return [
    `${played} of ${plural(asked, asked < scores.length ? "chosen task" : "task")} played`,
    played > 0 && `for ${plural(total, "point")}`,
    unreached > 0 && `${unreached} not reached`,
    errors > 0 && `${errors} in ERROR`,
  ]
    .filter(Boolean)
    .join(", ");
}

export function Left({ of }: { of: Course }): Element | null {
  const left = listGaps(of, "left");
  if (left.length === 0 || left.length === of.scores.length) return null;
  return (
    <small>
      Left: <Joined parts={left.map((id) => <Name of={id} />)} by=", " />
    </small>
  );
}

/** What would make these trials count. */
export function HowToFinish({ trials }: { trials: Pick<Course, "state">[] }): Element {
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

export function OwnerLink({ owner }: { owner: Pick<Sender, "key" | "name"> }): Element {
  return <a href={link("/owner", { owner: owner.key })}>{owner.name}</a>;
}

function TrialItem({ cohort, line, name }: { cohort: Cohort; line: TrialLine; name?: string }): Element {
  const { id, seed, total, max, state, when, sender, device, cost } = line;
  const outcome = isComplete(line) ? `${total}/${max}` : progressText(line);
  return (
    <li>
      <div>
        <a href={useVisit().toTrial(id)}>
          <Joined parts={[name !== undefined && <Name of={name} />, outcome, seed !== null && `seed ${seed}`]} />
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
        <ScoreStrip {...line} scenarios={cohort.scenarios} named={line.scores.includes(null)} />
        <Left of={line} />
      </div>
    </li>
  );
}

/** Each trial with its attempts' scores. `named` is for a list of several models. */
export function Trials({ cohort, trials, named }: { cohort: Cohort; trials: TrialLine[]; named?: boolean }): Element {
  const nameOf = namesApart(trials.map(({ row, model }) => ({ key: row, model })));
  return (
    <>
      <ul class="trials">
        {trials.map((line) => (
          <TrialItem
            cohort={cohort}
            line={line}
            name={named ? nameOf({ key: line.row, model: line.model }) : undefined}
          />
        ))}
      </ul>
      <HowToFinish trials={trials} />
    </>
  );
}
