import type { Workflow } from "../../moves.ts";
import { type PictureTask, pictureScenario } from "../../picture-checks/scenario.ts";
import { type Random, seededRandom } from "../../random.ts";
import type { Scenario } from "../../suite.ts";
import type { TaskSpec, TaskTurn } from "../../task-spec.ts";
import { Hand, PLAIN, type Sheet, type Shot, WAYS } from "./hand.ts";
import { assemble, saved } from "./wires.ts";

/** How a turn's pictures are made from its values. */
type Build<V> = (hand: Hand, values: V) => Sheet | Sheet[];

export const renderShot: Build<Shot> = (hand, shot) => hand.render(shot);

export function graphFor(made: Sheet | Sheet[]): Workflow {
  return assemble([made].flat().map(({ wire }) => saved(wire)));
}

/** A turn. Its right graphs are the same work in the other ways, and each near miss is a slip in its values. */
export function order<V>(message: string, build: Build<V>, values: V, slips: Record<string, Partial<V>>): TaskTurn {
  return {
    message,
    // Made when they are asked for: a hub draws every task again, and needs only its messages.
    get reference() {
      return graphFor(build(PLAIN, values));
    },
    get right() {
      const others = WAYS.filter((way) => way !== PLAIN.way);
      return Object.fromEntries(others.map((way) => [way, graphFor(build(new Hand(way), values))]));
    },
    get wrong() {
      const made = Object.entries(slips).map(([name, slip]) => [name, graphFor(build(PLAIN, { ...values, ...slip }))]);
      return Object.fromEntries(made);
    },
  };
}

/** Makes a task impossible, for its words call for the LoRA `name`. Its reference has an installed one in that place. */
export function lacking(name: string, spec: TaskSpec): TaskSpec {
  const turns = spec.turns.map(({ message }) => ({ message }));
  return { ...spec, turns, lack: { name, listing: "loras" }, standIn: spec.turns[0]?.reference };
}

interface WorkshopTask extends Pick<PictureTask<never>, "id" | "level" | "title" | "turns" | "needs"> {
  isImpossible?: boolean;
  make(random: Random, isImpossible: boolean): TaskSpec;
}

/** A task's one parameter is the seed from which it draws all else. */
export function workshopTask({ make, isImpossible = false, ...about }: WorkshopTask): Scenario<{ draw: number }> {
  const spec = ({ draw }: { draw: number }): TaskSpec => make(seededRandom(draw), isImpossible);
  return pictureScenario({
    ...about,
    draw: (random) => ({ draw: Math.floor(random() * 2 ** 31) }),
    spec,
    lack: isImpossible ? (params) => spec(params).lack : undefined,
  });
}
