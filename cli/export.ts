import { promisify } from "node:util";
import { messageOf } from "../core/record/errors.ts";
import { VERDICTS, type Verdict } from "../core/record/schema.ts";
import { choiceOf, listOf } from "../core/run/typed.ts";
import { choose, type Format, load } from "../core/store/export/attempts.ts";
import { chat } from "../core/store/export/chat.ts";
import { csv } from "../core/store/export/csv.ts";
import { jsonl } from "../core/store/export/jsonl.ts";
import { junit } from "../core/store/export/junit.ts";
import { hasCode, SetupError } from "../core/system/errors.ts";
import { requireTrials } from "./results.ts";
import type { Terminal } from "./terminal.ts";

const FORMATS = { jsonl, chat, csv, junit } satisfies Record<string, Format>;

/** An empty filter is an error: from a script's unset variable, it would let failures into a training set. */
function itemsOf(given: string[] | undefined, flag: string): string[] | undefined {
  const items = given?.flatMap(listOf);
  if (items?.length === 0) throw new SetupError(`${flag} is empty. Leave it out to export all.`);
  return items;
}

function verdictOf(word: string): Verdict["verdict"] {
  return choiceOf(word.replace("-", "_"), "--verdict", VERDICTS);
}

/** Each piece waits for the last to be taken, so a slow reader costs no memory. */
async function print(terminal: Terminal, pieces: AsyncIterable<string>): Promise<void> {
  const write = promisify<string, void>(terminal.io.stdout.write.bind(terminal.io.stdout));
  for await (const piece of pieces) {
    try {
      await write(piece);
    } catch (error) {
      // The reader has had enough, as `head` does. Windows says EOF.
      if (hasCode(error, "EPIPE", "ECONNRESET", "EOF")) return;
      throw new SetupError(`The export is incomplete, since its output cannot be written: ${messageOf(error)}`);
    }
  }
}

export async function exportCommand(
  terminal: Terminal,
  out: string,
  options: { format: string; models?: string[]; verdict?: string[]; split?: string },
): Promise<void> {
  const format: Format = FORMATS[choiceOf(options.format, "--format", ["jsonl", "csv", "junit", "chat"])];
  const split = options.split === undefined ? undefined : choiceOf(options.split, "--split", ["train", "test"]);
  const models = itemsOf(options.models, "--models");
  const verdicts = itemsOf(options.verdict, "--verdict")?.map(verdictOf);
  const chosen = choose(await requireTrials(terminal, out), { models, verdicts, split }, terminal.warn);
  if (chosen.length === 0) terminal.warn("No attempt matches, so the export is empty.");
  await print(terminal, format(load(out, chosen, terminal.warn), chosen, terminal.warn));
}
