import type { ModelCause, ModelInfo, ToolSpec, Usage } from "../record/schema.ts";
import type { Move } from "../tasks/moves.ts";
import type { Task } from "../tasks/suite.ts";

export interface ToolCall {
  id: string;
  name: string;
  /** Undefined where the model's arguments are no JSON object; `raw` then holds what it wrote. */
  args: Record<string, unknown> | undefined;
  raw: string;
  /** Why there are no `args`. It follows "its arguments". */
  flaw?: string;
  repairs: string[];
}

export interface Fault {
  cause: ModelCause;
  detail: string;
}

export interface Reply {
  text: string;
  reasoning?: string;
  calls: ToolCall[];
  usage: Usage;
  /** The upstream host, where a gateway names it. */
  servedBy?: string;
  /** The part of the request's time that went on loading the model. */
  loadMs?: number;
  fault?: Fault;
}

/** One attempt's messages, kept in the provider's own shape so that all it sent goes back to it unchanged. */
export interface Conversation {
  addUser(text: string): void;
  /** Starts a task's next turn, however the last one ended. */
  addTurn(text: string): void;
  addResult(call: ToolCall, text: string): void;
  /** Asks for the next reply, and adds it. After a ProviderError nothing is added, so it can be asked for again. */
  next(signal: AbortSignal): Promise<Reply>;
}

export interface Briefing {
  system: string;
  tools: ToolSpec[];
  /** For scripted baselines alone. */
  task: Task;
  checkpoint: string;
  translate?(move: Move): Move;
}

export interface Model {
  /** What is known so far: probes and refused parameters fill it in as the run goes. */
  info(): ModelInfo;
  converse(briefing: Briefing): Conversation;
  /** Before each request, and outside its clock: loads the model, or makes room for its server to. */
  load?(signal: AbortSignal): Promise<void>;
  unload?(): Promise<void>;
  /** After a timeout, tells a slow model from a server that has gone. */
  isReachable?(): Promise<boolean>;
}

export const UNKNOWN_USAGE: Usage = { inputTokens: null, outputTokens: null, cost: null };
export const NO_USAGE: Usage = { inputTokens: 0, outputTokens: 0, cost: 0 };
