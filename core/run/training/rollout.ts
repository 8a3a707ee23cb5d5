import { Chat, type ChatMessage } from "../../episode/chat.ts";
import type { Episode } from "../../episode/episode.ts";
import { readCall } from "../../models/calls.ts";
import { chatCompletions } from "../../models/chat-completions.ts";
import type { Message } from "../../models/conversation.ts";
import { ProviderError } from "../../models/failures.ts";
import { type Reply, UNKNOWN_USAGE } from "../../models/model.ts";
import { type Toolbox, toolboxOf } from "../../models/toolbox.ts";
import { Outage } from "../../system/errors.ts";
import { rewardOf } from "./reward.ts";

/** OpenEnv's answer to `reset` and `step`. */
export interface StepResult {
  observation: { messages: Message[] } & Record<string, unknown>;
  reward: number | null;
  done: boolean;
}

/** An episode in OpenAI's chat format. The trainer's time is not the model's, so no clock runs. */
export class Rollout {
  readonly episode: Episode;
  readonly #chat: Chat;
  readonly #toolbox: Toolbox;
  readonly #callIds = new Set<string>();

  /** Play it until it is done, or abandon its episode. */
  constructor(episode: Episode) {
    this.episode = episode;
    this.#chat = new Chat(episode);
    this.#toolbox = toolboxOf(this.#chat.briefing.tools);
  }

  get opening(): StepResult["observation"] {
    const { briefing, opening } = this.#chat;
    const messages = [{ role: "system", content: briefing.system }, ...this.#write(opening)];
    return { messages, tools: this.#toolbox.wire };
  }

  #write(messages: ChatMessage[]): Message[] {
    return messages.map((message) => {
      if (message.role !== "tool") return { role: "user", content: message.text };
      const { id, name } = message.call;
      return { role: "tool", tool_call_id: id, name: this.#toolbox.wireName(name), content: message.text };
    });
  }

  /** By the reader of a provider's replies, so that a mistake costs what it does in a run. */
  #read(action: Record<string, unknown>): Reply {
    const toolbox = this.#toolbox;
    try {
      const { reply } = chatCompletions.read(
        { choices: [{ message: action }] },
        { toolbox, readCall: (wire, argumentsAs) => readCall(wire, this.#callIds, argumentsAs, toolbox) },
      );
      const isCut = action.finish_reason === "length";
      return isCut ? { ...reply, fault: { cause: "output_limit", detail: "the trainer cut the reply off" } } : reply;
    } catch (error) {
      if (!(error instanceof ProviderError)) throw error;
      const fault = { cause: "unparsable_call" as const, detail: "the reply is not in OpenAI's chat format" };
      return { text: "", calls: [], usage: UNKNOWN_USAGE, fault };
    }
  }

  async step(action: Record<string, unknown>): Promise<StepResult> {
    let messages: Message[] = [];
    let outage: Outage | undefined;
    try {
      messages = this.#write(await this.#chat.step(this.#read(action)));
      if (!this.#chat.isOver) return { observation: { messages }, reward: null, done: false };
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      outage = error;
    }
    const { result } = await this.episode.finish(outage);
    return { observation: { messages, ...result }, reward: rewardOf(result), done: true };
  }
}
