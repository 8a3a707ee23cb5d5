import { once } from "node:events";
import { WebSocket } from "ws";
import type { Model } from "../core/models/model.ts";
import type { ToolSpec } from "../core/record/schema.ts";
import type { StepResult } from "../core/run/training/rollout.ts";
import { drawTask, type Scenario, type Suite } from "../core/tasks/suite.ts";
import { directSurface } from "../core/tools/builtin/direct.ts";

const NEVER = new AbortController().signal;

/** A client of `env`, for its benchmark and its tests. */
export class Trainer {
  readonly socket: WebSocket;

  private constructor(socket: WebSocket) {
    this.socket = socket;
  }

  static async connect(url: string, options?: WebSocket.ClientOptions): Promise<Trainer> {
    const socket = new WebSocket(`${url}/ws`, options);
    await once(socket, "open");
    return new Trainer(socket);
  }

  /** Throws the server's error, as OpenEnv's client does. */
  async send(type: string, data?: unknown): Promise<StepResult> {
    this.socket.send(JSON.stringify({ type, data }));
    const [bytes] = await once(this.socket, "message");
    const reply = JSON.parse(String(bytes));
    if (reply.type === "error") throw new Error(`${reply.data.code}: ${reply.data.message}`);
    return reply.data;
  }
}

/** Plays an episode of one turn with a scripted model. It waits for `beforeStep` before each reply. */
export type PlayScript = (
  trainer: Trainer,
  scenario: Scenario,
  seed: number,
  beforeStep?: () => unknown,
) => Promise<StepResult>;

export async function createScriptPlayer(suite: Suite, model: Model, checkpoint = ""): Promise<PlayScript> {
  const { translate } = await directSurface(suite);
  return async (trainer, scenario, seed, beforeStep) => {
    let result = await trainer.send("reset", { scenario: scenario.id, seed });
    const tools = (result.observation.tools as { function: ToolSpec }[]).map((tool) => tool.function);
    const task = drawTask(suite, scenario, seed, checkpoint);
    const conversation = model.converse({ system: "", tools, task, checkpoint, translate });
    while (!result.done) {
      const { text, calls } = await conversation.next(NEVER);
      await beforeStep?.();
      const tool_calls = calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } }));
      result = await trainer.send("step", { content: text, tool_calls });
      const [call, answer] = [calls[0], result.observation.messages[0]];
      if (call && answer) conversation.addResult(call, String(answer.content));
    }
    return result;
  };
}
