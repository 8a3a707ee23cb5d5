import type { Briefing } from "../../../core/models/model.ts";
import type { Attempt, ScenarioId } from "../../../core/record/schema.ts";
import { CHARACTERS_A_TOKEN, type Speed } from "./speed.ts";

/** Calls and graphs are full of punctuation and ids, which take more tokens than words do. */
const CHARACTERS_A_WRITTEN_TOKEN = 3;
/** An allowance, since only a run shows how long a model thinks. */
export const THOUGHT_TOKENS = 300;
/** A call, a look at its result and an answer. */
const PLAIN_TASK = { rounds: 3, written: 200 };

/** The tokens that one turn takes of a model that makes no mistake. The time limit holds for each turn. */
export interface Work {
  scenario: ScenarioId;
  rounds: number;
  /** Each counts once: a server keeps what it has read of a conversation. */
  read: number;
  written: number;
}

function toolTokens({ tools }: Briefing): number {
  return JSON.stringify(tools).length / CHARACTERS_A_TOKEN;
}

/** The work in each turn of the oracle's attempt. */
export function workOf({ scenario, transcript }: Attempt, briefing: Briefing): Work[] {
  let turn: Work = { scenario, rounds: 0, read: toolTokens(briefing), written: 0 };
  const turns = [turn];
  for (const entry of transcript) {
    if (entry.role === "user" && turn.rounds > 0) {
      turn = { scenario, rounds: 0, read: 0, written: 0 };
      turns.push(turn);
    }
    if (entry.role === "assistant") {
      turn.rounds++;
      turn.written += entry.text.length / CHARACTERS_A_WRITTEN_TOKEN;
    } else turn.read += entry.text.length / CHARACTERS_A_TOKEN;
    if (entry.role === "tool")
      turn.written += (entry.function.length + entry.arguments.length) / CHARACTERS_A_WRITTEN_TOKEN;
  }
  return turns;
}

/** For tools that the oracle cannot use: what the model is shown, and a short solution. */
export function leastWorkOf(briefing: Briefing): Work {
  const { system, task } = briefing;
  const read = toolTokens(briefing) + (system.length + task.prompt.length) / CHARACTERS_A_TOKEN;
  return { scenario: task.scenario.id, read, ...PLAIN_TASK };
}

export function secondsFor({ rounds, read, written }: Work, speed: Speed): number {
  const thought = speed.thinks ? rounds * THOUGHT_TOKENS : 0;
  // Where reading was too quick to time, its floor would count a request's latency again for every few lines.
  const readingSeconds = speed.reading.isFloor ? 0 : read / speed.reading.perSecond;
  return rounds * speed.latencySeconds + readingSeconds + (written + thought) / speed.writing.perSecond;
}
