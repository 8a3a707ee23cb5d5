import { Chat } from "../episode/chat.ts";
import type { Episode } from "../episode/episode.ts";
import type { Model } from "../models/model.ts";
import { ask } from "./ask.ts";
import type { RunContext } from "./context.ts";
import { requireToolsTaken } from "./refused-tools.ts";

/** The arena's own agent loop: it passes an episode's messages to a model, and the model's replies back. */
export async function runLoop(model: Model, episode: Episode, context: RunContext): Promise<void> {
  const { budget, signal, surface } = context;
  const { notes } = episode;
  const chat = new Chat(episode);
  const conversation = model.converse(chat.briefing);
  let messages = chat.opening;
  while (!chat.isOver) {
    for (const message of messages) {
      if (message.role === "tool") conversation.addResult(message.call, message.text);
      else if (message.role === "turn") conversation.addTurn(message.text);
      else conversation.addUser(message.text);
    }
    signal.throwIfAborted();
    if (model.info().api !== "baseline") budget.check();
    const { reply, ms } = await ask({
      ...context,
      model,
      conversation,
      leftMs: chat.leftMs,
      onRetry: (text) => notes.transcript.push({ role: "retry", text }),
      async onRejected() {
        if (surface.server && notes.rounds === 0) await requireToolsTaken(model, chat.briefing, signal);
      },
    });
    budget.charge(reply);
    messages = await chat.step(reply, ms);
  }
}
