import type { Sampling } from "../record/schema.ts";
import type { Endpoint } from "../system/endpoint.ts";

/** Ollama's own API, OpenAI's chat completions, and OpenAI's Responses API. */
export const APIS = ["ollama", "openai", "responses"] as const;
export type Api = (typeof APIS)[number];

export interface Provider {
  api: Api;
  endpoint: Endpoint;
  /** Goes with each request, as Azure's `api-version` must. */
  query?: Record<string, string>;
  /** The program behind an OpenAI-compatible address, where it is recognised as one whose habits matter. */
  server?: "ollama" | "vllm";
  apiKey: string | undefined;
  tier: string;
  sampling: Sampling;
  streams: boolean;
  /** The run has a cap on what it spends. */
  needsUsage: boolean;
  /** Called before the server may load a model, so that ComfyUI can leave the card to it. */
  makeRoom?(signal?: AbortSignal): Promise<void>;
  /** Told what was changed to suit the provider. */
  warn?(line: string): void;
}

/** The name of a model that a local Ollama passes on to its makers' servers, and so never loads. */
export const RUNS_IN_CLOUD = /[:-]cloud$/;
