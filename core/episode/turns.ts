import type { Witness } from "../comfy/witness/witness.ts";
import { NO_USAGE, type ToolCall } from "../models/model.ts";
import type { Unscored } from "../record/fit.ts";
import type { Call, Ending } from "../record/schema.ts";
import type { Task } from "../tasks/suite.ts";
import type { RunContext } from "./context.ts";

/** One reply may hold many calls, so the round limit alone does not bound a turn's. */
export const MAX_CALLS = 200;

/** What a player writes as it goes, so that an outage loses none of it. */
export type Notes = Pick<
  Unscored,
  "transcript" | "finalAnswer" | "turns" | "rounds" | "nudges" | "seconds" | "usage" | "servedBy"
>;

export function blankNotes(): Notes {
  return { transcript: [], finalAnswer: "", rounds: 0, nudges: 0, seconds: 0, usage: NO_USAGE, servedBy: [] };
}

/** An attempt that is under way. */
export interface Playing extends RunContext {
  task: Task;
  /** Holds the task's files, where an agent program or a workspace needs them. The two share it. */
  folder?: string;
  witness: Witness;
  notes: Notes;
  /** Carries out the player's tool call number `index`. */
  execute(call: ToolCall, index: number): Promise<Call>;
  /** Throws an Outage if a service that the task needs has broken. */
  checkServices(): void;
}

/** Sends every turn's message, whatever came before. Gives the first ending that was no answer. */
export async function playTurns(
  { task, notes, witness, signal }: Playing,
  playTurn: (message: string, turn: number) => Promise<Ending>,
): Promise<Ending> {
  const { scenario, prompt, followUps = [] } = task;
  const play = (message: string, turn: number): Promise<Ending> => {
    notes.transcript.push({ role: "user", text: message });
    notes.finalAnswer = "";
    return playTurn(message, turn);
  };
  if (!scenario.turns) return play(prompt, 0);

  const turns: NonNullable<Notes["turns"]> = [];
  notes.turns = turns;
  for (const [turn, message] of [prompt, ...followUps].entries()) {
    const ending = await play(message, turn);
    turns.push({ reply: notes.finalAnswer, ending });
    // A job is judged by what it saves, whether or not the player waited for it.
    await witness.settle(signal);
    witness.nextTurn();
  }
  return turns.find(({ ending }) => ending.cause !== "answered")?.ending ?? { cause: "answered", detail: "" };
}
