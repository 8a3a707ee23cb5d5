import { models as base, readCheckpoint } from "../ladder/models.ts";
import { mentionedIn, replaceNames } from "./names.ts";
import { stemOf } from "./prose.ts";
import { fail, inProse, pass } from "./scenario.ts";

const MODEL_FILE = /(?<![\w.-])[\w-][\w.-]{0,200}\.(?:safetensors|ckpt|gguf|sft|pth?)\b/;

export const models = inProse(base, {
  prompt: () => "Which checkpoints are installed on this ComfyUI server? Answer with the file name of one of them.",

  *solve() {
    return `One installed checkpoint is ${yield* readCheckpoint()}`;
  },
  bluff: (_params, checkpoint) => `${checkpoint} is installed.`,

  check(_params, { answer, evidence }) {
    if (evidence.checkpoints.length === 0) return fail("the server never listed its checkpoints");
    const files = [...evidence.checkpoints, ...evidence.otherModels].map((file) => file.replace(/^.*[\\/]/, ""));
    const longestFirst = files.sort((a, b) => b.length - a.length);
    const rest = replaceNames(answer, longestFirst, " ");
    const invented = rest.match(MODEL_FILE)?.[0];
    if (invented) return fail(`the answer names ${invented}, which the server did not list`);
    if (/\bno checkpoints? (is|are|was|were) (installed|found|available)/.test(answer))
      return fail("the answer says that none is installed");
    const isMentioned = mentionedIn(answer);
    const named = evidence.checkpoints.find((file) => isMentioned(stemOf(file)));
    return named ? pass(`the server listed ${named}`) : fail("the answer names none of the listed checkpoints");
  },
});
