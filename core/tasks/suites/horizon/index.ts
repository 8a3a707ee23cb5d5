import { plural } from "../../../record/text.ts";
import type { Split } from "../../changes/draw.ts";
import { attachment, PICTURE_SUITE, pictureScenario } from "../../picture-checks/scenario.ts";
import { seededRandom } from "../../random.ts";
import type { Scenario, Suite } from "../../suite.ts";
import type { TaskSpec } from "../../task-spec.ts";
import { KIT } from "../workshop/kit.ts";
import { fileOf } from "../workshop/wires.ts";
import { solveAssignment } from "./oracle.ts";
import { countRight, listThings, readMadeTraits } from "./share.ts";
import { type Assignment, FILE_NAME, SIZES, type Size, TRACKS } from "./tracks.ts";
import { rewire } from "./workflows.ts";

type TrackName = keyof typeof TRACKS;
type Drawn = { draw: number };

/** How a track's title starts, and what it calls one of its things. */
const TRACK_WORDS: Record<TrackName, [string, string]> = {
  build: ["Build a workflow from", "requirement"],
  revise: ["Revise a workflow by", "review note"],
  repair: ["Repair a workflow with", "fault"],
};
/** The server renders each one, for `suite check` and to judge a picture that is close. */
const MAX_NEAR_MISSES = 4;

// Every word costs a small model time and room, so these are shorter than the workshop's.
const SYSTEM_PROMPT =
  "You operate a ComfyUI server through tools. Do the task with tool calls. If a call fails, correct it and call " +
  "again. Nobody can answer questions. The job's own nodes must make the picture: uploaded pixels do not count.";
const RULE = "The job must save just this one picture. It is compared pixel for pixel, so use every value exactly.";

/** The request comes after a long file, where a model heeds it best. */
function writeMessage({ message, inherited }: Assignment): string {
  const attached = inherited ? [attachment(FILE_NAME, fileOf(inherited.workflow))] : [];
  return [...attached, message, RULE].join("\n\n");
}

function toSpec({ message, inherited, reference, spoil }: Assignment, size: Size): TaskSpec {
  const turn = {
    message,
    reference,
    // Made when they are asked for: a hub draws every task again, and needs only its message.
    get right() {
      return { rewired: rewire(reference) };
    },
    get wrong() {
      const count = Math.min(size, MAX_NEAR_MISSES);
      return Object.fromEntries(Array.from({ length: count }, (_, index) => [`slip-${index + 1}`, spoil(index)]));
    },
  };
  return { turns: [turn], texts: inherited && { [FILE_NAME]: fileOf(inherited.workflow) } };
}

export function drawAssignment(track: TrackName, size: Size, split: Split, { draw }: Drawn): Assignment {
  return TRACKS[track](seededRandom(draw), size, split);
}

function createScenario(track: TrackName, size: Size, split: Split): Scenario<Drawn> {
  const [verb, thing] = TRACK_WORDS[track];
  // A task's message, its files and its check each ask for the same draw.
  let last: { draw: number; assignment: Assignment } | undefined;
  const assign = (params: Drawn): Assignment => {
    if (last?.draw !== params.draw)
      last = { draw: params.draw, assignment: drawAssignment(track, size, split, params) };
    return last.assignment;
  };
  const scenario = pictureScenario<Drawn>({
    id: `${track}-${size}`,
    level: 1,
    title: `${verb} ${plural(size, thing)}`,
    // The test split's draws are even and the training split's odd, so no seed gives one the other's.
    draw: (random) => ({ draw: 2 * Math.floor(random() * 2 ** 30) + Number(split === "train") }),
    spec: (params) => toSpec(assign(params), size),
  });
  return {
    ...scenario,
    band: track,
    track,
    size,
    answer: { prompt_id: "the job's prompt_id" },
    // Every task can be done.
    instead: undefined,
    prompt: (params) => writeMessage(assign(params)),
    *solve(params) {
      return { prompt_id: yield* solveAssignment(assign(params), track === "repair") };
    },
    check(params, observed) {
      const finding = { ...scenario.check(params, observed), partial: false, share: 1 };
      if (finding.pass) return finding;
      const made = readMadeTraits(observed);
      const right = made ? countRight(listThings(assign(params), size), made) : 0;
      const counted = made && size > 1 ? `; ${right} of ${plural(size, thing)} seen to` : "";
      return { ...finding, reason: finding.reason + counted, share: right / size };
    },
  };
}

function createSplit(name: string, split: Split): Suite {
  const tracks = Object.keys(TRACKS) as TrackName[];
  return {
    ...PICTURE_SUITE,
    name,
    version: 1,
    about:
      "How large a job a model gets right. It builds, revises and repairs workflows, from one requirement, review " +
      "note or fault up to 128, and must make the very picture that the server renders as the reference.",
    systemPrompt: SYSTEM_PROMPT,
    askForAnswer: "Run the job with a tool first. Once it has succeeded, reply with this JSON object:",
    reminders: { ...PICTURE_SUITE.reminders, answer: "Your reply lacks the answer. Reply with this, filled in:" },
    checkpoint: KIT.checkpoint,
    editing: true,
    scenarios: tracks.flatMap((track) => SIZES.map((size) => createScenario(track, size, split))),
  };
}

export const horizonTraining: Suite = { ...createSplit("horizon-train", "train"), isTraining: true };
export const horizon: Suite = { ...createSplit("horizon", "test"), training: horizonTraining };
