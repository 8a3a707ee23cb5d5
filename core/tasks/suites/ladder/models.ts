import { isObject, tryJson } from "../../../record/json.ts";
import { fileNamedBy } from "../../answer.ts";
import { findingOf, unless } from "../../finding.ts";
import { call, extract } from "../../moves.ts";
import type { Scenario } from "../../suite.ts";

/** A file's name in a Markdown listing, in any script. */
const LISTED_FILE = /([^\s"*`#:-][^"*`:\n]*?\.(?:safetensors|ckpt|sft|pth?))/;

export const models: Scenario<Record<string, never>> = {
  id: "models",
  band: "basics",
  title: "Name an installed checkpoint",
  passes: "The answer names a checkpoint that the server listed during the attempt.",
  needs: ["models"],
  answer: { checkpoint: "its file name" },
  draw: () => ({}),
  prompt: () => "Name one of the checkpoints that are installed on this ComfyUI server.",

  *solve() {
    const text = yield* call("list_local_models", "list", { model_type: "checkpoints" });
    const listed = tryJson(text);
    const [first] = isObject(listed) && Array.isArray(listed.models) ? listed.models : [];
    return { checkpoint: typeof first === "string" ? first : extract(text, LISTED_FILE) };
  },
  bluff: (_params, checkpoint) => ({ checkpoint }),

  check(_params, { answer: { checkpoint = "" }, evidence }) {
    const named = evidence.checkpoints.find(fileNamedBy(checkpoint, "checkpoints"));
    return findingOf(`the server listed ${named}`, {
      read: unless(evidence.checkpoints.length > 0, "the server never listed its checkpoints"),
      answered: unless(named !== undefined, `the answer names ${checkpoint}, which the server did not list`),
    });
  },
};
