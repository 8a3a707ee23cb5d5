import type { Cohort } from "../../../../core/ranking/trial.ts";
import { money } from "../../../../core/report/words.ts";
import type { Sender, TrialLine } from "../site.ts";
import { link, useVisit } from "../visit.ts";
import { type Element, Joined, Name, timeText } from "./basics.tsx";
import { Term } from "./term.tsx";
import { ScoreStrip } from "./verdicts.tsx";

export const STATE_TEXTS: Record<TrialLine["state"], string> = {
  counted: "counted",
  repeat: "not counted: this seed had been played already",
  incomplete: "not counted: incomplete",
  playing: "under way",
  interrupted: "interrupted: run --resume finishes it",
};

export function OwnerLink({ owner }: { owner: Pick<Sender, "key" | "name"> }): Element {
  return <a href={link("/owner", { owner: owner.key })}>{owner.name}</a>;
}

/** Each trial with its attempts' scores. `named` is for a list of several models. */
export function Trials({ cohort, trials, named }: { cohort: Cohort; trials: TrialLine[]; named?: boolean }): Element {
  const visit = useVisit();
  const item = ({ id, model, seed, total, max, state, when, sender, device, cost, scores }: TrialLine): Element => (
    <li>
      <div>
        <a href={visit.toTrial(id)}>
          <Joined parts={[named && <Name of={model.name} />, `${total}/${max}`, seed !== null && `seed ${seed}`]} />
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
      <ScoreStrip id={id} scenarios={cohort.scenarios} scores={scores} />
    </li>
  );
  return <ul class="trials">{trials.map(item)}</ul>;
}
