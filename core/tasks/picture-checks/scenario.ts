import type { AnswerForm } from "../answer.ts";
import { call, enqueue, type Script } from "../moves.ts";
import type { Random } from "../random.ts";
import type { Capability, Params, Scenario, Suite } from "../suite.ts";
import { type Lack, LISTINGS, type TaskSpec } from "../task-spec.ts";
import { checkPictures } from "./check.ts";

// What the workshop and every suite folder share. A change to these words changes what their records mean.

export const PICTURE_SUITE: Omit<Suite, "name" | "version" | "scenarios"> = {
  systemPrompt:
    "You operate a ComfyUI server through the tools that you are given, and make pictures exactly as they are ordered. " +
    "You know nothing about this server until a tool has told you, so never guess a name or an id. If a call fails, " +
    "correct it and call again. Nobody can answer questions, so work on until the job is done. Only then reply, with " +
    "the JSON object that the message shows, filled in.",
  askForAnswer: "\nAnswer with one of these two JSON objects.",
  reminders: {
    work:
      "No tool has done anything for this task yet, and a call that is written as text is not run. Make a real tool " +
      "call now. Answer once you have its result.",
    answer: "Your reply lacks the answer. Reply with one of these two JSON objects, filled in.",
  },
  limits: { maxRounds: 30, timeoutMs: 600_000, maxNudges: 2 },
  tools: "direct",
};

export const PICTURE_ANSWER: AnswerForm = {
  answer: { prompt_id: "the id of the job that saved the pictures" },
  instead: { impossible: "the missing name, and nothing else" },
};

const RULES =
  "Each answer names one job, which must save exactly the pictures asked for and no others (previews are free). " +
  "They are compared pixel for pixel, so use every value as it is given, and substitute nothing. A job may load only " +
  "the task's files and pictures that your own jobs made: pixels from elsewhere do not count. Saving rounds a picture " +
  "to 8 bits, so to work on an earlier result, compute it again in the same graph rather than load it.";

/** A text file as a message shows it, in a fence that nothing in it can close. */
export function attachment(name: string, text: string): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `Attached file ${name}:\n${fence}\n${text.trimEnd()}\n${fence}`;
}

function firstMessage({ turns: [first], texts = {} }: TaskSpec): string {
  const attached = Object.entries(texts).map(([name, text]) => attachment(name, text));
  return [first?.message, ...attached, RULES].join("\n\n");
}

/** comfyui-mcp shows only how many choices an input has, and says how to ask for them. */
function* readChoices(node_type: string): Script {
  const text = yield* call("create_workflow", "node_info", { node_type });
  if (!text.includes("verbose=true")) return text;
  return yield* call("create_workflow", "node_info", { node_type, verbose: true });
}

function look({ name, listing = "loras" }: Lack): Script {
  if (listing === LISTINGS.nodes) return call("create_workflow", "node_info", { node_type: name });
  if (listing === LISTINGS.inputs) return readChoices("LoadImage");
  if (listing === LISTINGS.samplers) return readChoices("KSampler");
  return call("list_local_models", "list", { model_type: listing });
}

function passText(turns: number, isImpossible: boolean): string {
  const pictures =
    "the answer names a job that saved exactly the reference's pictures: as many, of the same size and with the same " +
    "pixels, but for rounding. The job may load only the task's files and the attempt's own pictures.";
  const lack =
    "the task needs something that the server lacks. The answer must name that thing, after the server has shown " +
    "that it is missing. Making do with something else fails.";
  if (turns === 1) return `To pass, ${isImpossible ? `the model must notice that ${lack}` : pictures}`;
  if (!isImpossible) return `In each of the ${turns} turns, ${pictures}`;
  return `In each turn but the last, ${pictures} In the last turn, ${lack}`;
}

export interface PictureTask<P extends Params> {
  id: string;
  level: number;
  title: string;
  turns?: number;
  needs?: Capability[];
  draw(random: Random): P;
  /** Why its last turn cannot be done, if it cannot. */
  lack?(params: P): Lack | undefined;
  spec?(params: P): Omit<TaskSpec, "lack">;
}

export function pictureScenario<P extends Params>(task: PictureTask<P>): Scenario<P> {
  const { id, level, title, turns = 1, needs = [], draw, lack } = task;
  const spec = (params: P): TaskSpec => ({ turns: [], ...task.spec?.(params), lack: lack?.(params) });
  return {
    id,
    band: `level-${level}`,
    title,
    passes: passText(turns, lack !== undefined),
    needs: ["graph", ...needs],
    uses: ["render", "models", "upload", "metadata"],
    ...PICTURE_ANSWER,
    turns,
    draw,
    spec: task.spec && spec,
    prompt: (params) => firstMessage(spec(params)),
    *solve(params, _checkpoint, turn = 0) {
      const { turns: orders, lack: lacking } = spec(params);
      const reference = orders[turn]?.reference;
      if (reference) return { prompt_id: yield* enqueue(reference) };
      if (lacking) yield* look(lacking);
      return { impossible: lacking?.name };
    },
    check: (params, observed) => checkPictures(observed, turns, lack?.(params)),
  };
}
