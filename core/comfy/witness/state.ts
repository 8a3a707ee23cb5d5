import type { Redact } from "../../record/redact.ts";
import type { AgentRequest, Evidence } from "../../record/schema.ts";
import type { ClassLookup } from "../classes.ts";
import type { Client, HistoryEntry } from "../client.ts";
import type { AttemptFiles } from "./files.ts";
import type { AttemptJobs } from "./jobs.ts";
import type { InputFile } from "./picture-setup.ts";
import type { RegistryRetries } from "./registry-retries.ts";

/** What the witness's routes share. */
export interface WitnessState {
  comfy: Client;
  registry: Client;
  retries: RegistryRetries;
  classOf: ClassLookup;
  allowNodes?: string[];
  shownModels?: string[];
  files: AttemptFiles;
  jobs: AttemptJobs;
  /** The jobs that the task put in the history, by id. They are not the attempt's work. */
  earlier: Map<string, HistoryEntry>;
  /** The pictures that the task put in the input folder. */
  inputs: InputFile[];
  evidence: Evidence;
  /** How many made-up jobs wait behind the real ones, wherever the queue shows. */
  waitingJobs: number;
  /** The name that the server knows one of the tools' clients by. */
  clientId(given: unknown): string;
  /** The model's tool call that is under way, if any. */
  call: number | undefined;
  lastCall: number;
  /** Resolves once every client's socket is connected to the server, or has failed to. */
  socketsReady?: Promise<unknown>;
  /** For text that is cut here, before a record's is redacted. */
  redact: Redact;
}

/** The witness's second address, which an agent program uses itself. All that is served there is evidence. */
export interface AgentEndpoint {
  /** Where a request lies among the agent's tool calls. */
  place(): number;
  /** False once the agent has reached its limit of calls. */
  admit(isWrite: boolean): boolean;
  log(request: Omit<AgentRequest, "role" | "times">, isWrite: boolean): void;
}

export interface WitnessEnv {
  /** Only for an agent program's own requests. */
  Bindings: { agent?: AgentEndpoint };
  Variables: {
    /** Records evidence. Of a tool's request, only while the call that made it is still under way. */
    note(record: (evidence: Evidence) => void): void;
    /** The tool call that a job or an upload is put down to. */
    call: number;
  };
}

export function addNew<T>(list: T[], items: T[]): void {
  const known = new Set(list.map((item) => JSON.stringify(item)));
  for (const item of items) {
    if (!known.has(JSON.stringify(item))) list.push(item);
    known.add(JSON.stringify(item));
  }
}
