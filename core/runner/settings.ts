import type { Provider } from "../models/connect.ts";
import { isObject, tryJson } from "../record/json.ts";
import { type Limits, MAX_NAME, MAX_SEED, type Sampling, SCENARIO_IDS, type ScenarioId } from "../record/schema.ts";
import type { Endpoint } from "../system/endpoint.ts";
import { SetupError } from "../system/errors.ts";
import { type Environment, type OptionName, RUN_OPTIONS, type Typed } from "./options.ts";
import { addressOf, choiceOf, listOf, numberOf, secretOf, switchOf, unquote } from "./typed.ts";

const MAX_NUDGES = 2;
const MAX_EXTRA_LENGTH = 2_000;
const DAY_MS = 86_400_000;
/** The loop owns these fields of a request. */
const RESERVED = ["model", "messages", "tools", "stream", "truncate", "shift"];

export interface Settings {
  typed: Typed;
  models: string[] | undefined;
  provider: Provider;
  out: string;
  comfyui: Endpoint | "sandbox";
  checkpoint: string | undefined;
  registry: Endpoint | "sandbox" | undefined;
  tools: string;
  mcpPath: string | undefined;
  scenarios: ScenarioId[];
  trials: number;
  seed: number | undefined;
  concurrency: number;
  limits: Limits;
  waitTimeoutMs: number;
  maxCost: number | undefined;
  maxTokens: number | undefined;
  minScore: number | undefined;
  compare: string | undefined;
  resume: boolean;
  /** What must reach no record, transcript or log. */
  secrets: string[];
}

function extraOf(text: string, label: string): Sampling["extra"] {
  const extra = tryJson(text);
  if (!isObject(extra) || JSON.stringify(extra).length > MAX_EXTRA_LENGTH) {
    throw new SetupError(
      `${label} must be a JSON object of at most ${MAX_EXTRA_LENGTH} characters, such as {"reasoning_effort": "low"}.`,
    );
  }
  const reserved = RESERVED.find((name) => name in extra);
  if (reserved) throw new SetupError(`${label} cannot set "${reserved}": the arena sends that field itself.`);
  return extra as Sampling["extra"];
}

function secretsIn(value: unknown, isSecret = false): string[] {
  if (typeof value === "string") return isSecret ? [value] : [];
  return Object.entries(value ?? {}).flatMap(([name, item]) =>
    secretsIn(item, isSecret || /key|token|secret|password|auth|credential/i.test(name)),
  );
}

/** The one reading of `run`'s settings, for the CLI and the Action alike. */
export function parseSettings(typed: Typed, env: Environment): Settings {
  function read<T>(name: OptionName, parse: (text: string, label: string) => T): T | undefined {
    const option = RUN_OPTIONS.find((item) => item.name === name);
    const text = unquote(typed[name] ?? "") || option?.default;
    return text === undefined ? undefined : parse(text, `--${name} (${option?.variable})`);
  }
  // For the options that have a default.
  const need = <T>(name: OptionName, parse: (text: string, label: string) => T): T => read(name, parse) as T;
  const whole = (min: number, max: number) => (text: string, label: string) =>
    numberOf(text, label, { min, max, whole: true });
  const decimal = (min: number, max: number) => (text: string, label: string) =>
    numberOf(text.replace(/^\$/, ""), label, { min, max });
  const server = (port?: number) => (text: string, label: string) =>
    text.toLowerCase() === "sandbox" ? ("sandbox" as const) : addressOf(text, label, { port });
  const short = (text: string, label: string): string => {
    if (text.length > MAX_NAME) throw new SetupError(`${label} takes names of at most ${MAX_NAME} characters.`);
    return text;
  };

  const api = need("api", (text, label) => choiceOf(text, label, ["ollama", "openai"]));
  const shape =
    api === "ollama"
      ? { port: 11434, strip: /(\/v1)?(\/chat\/completions)?$|\/api(\/chat|\/generate)?$/ }
      : { strip: /\/chat\/completions$/ };
  const given = read("base-url", (text, label) => addressOf(text, label, shape));
  const ollama = (): Endpoint =>
    addressOf(unquote(env.OLLAMA_HOST ?? "") || "127.0.0.1", "OLLAMA_HOST", { ...shape, port: 11434 });
  const endpoint = given ?? ollama();
  if (api === "openai" && (!given || endpoint.url.endsWith(":11434"))) endpoint.url += "/v1";
  const apiKey = secretOf(env.ARENA_API_KEY, "ARENA_API_KEY");
  const extra = read("extra", extraOf) ?? {};
  const comfyui = need("comfyui", server(8188));
  const registry = read("registry-url", server());
  const scenarios = need("scenarios", (text, label) =>
    listOf(text).map((item) => choiceOf(item, label, ["all", ...SCENARIO_IDS])),
  );
  const models = read("models", (text, label) => listOf(text).map((name) => short(name, label)));

  return {
    typed,
    models: models?.length ? models : undefined,
    provider: {
      api,
      endpoint,
      apiKey,
      tier: need("tier", short),
      sampling: {
        temperature: need("temperature", decimal(0, 2)),
        contextTokens: need("context", whole(256, 10_000_000)),
        maxOutputTokens: need("max-output-tokens", whole(1, 1_000_000)),
        maxOutputField: null,
        extra,
      },
    },
    out: need("out", String),
    comfyui,
    checkpoint: read("checkpoint", short),
    registry,
    tools: need("tools", String),
    mcpPath: read("mcp-path", String),
    scenarios: SCENARIO_IDS.filter(
      (id) => scenarios.length === 0 || scenarios.includes(id) || scenarios.includes("all"),
    ),
    trials: need("trials", whole(1, 1_000)),
    seed: read("seed", whole(0, MAX_SEED)),
    concurrency: need("concurrency", whole(1, 64)),
    limits: {
      maxRounds: need("max-rounds", whole(1, 100)),
      timeoutMs: need("scenario-timeout-ms", whole(1, DAY_MS)),
      maxNudges: MAX_NUDGES,
    },
    waitTimeoutMs: need("wait-timeout-ms", whole(1, DAY_MS)),
    maxCost: read("max-cost", decimal(0, 1e6)),
    maxTokens: read("max-tokens", whole(1, 1e12)),
    minScore: read("min-score", decimal(0, 2 * SCENARIO_IDS.length)),
    compare: read("compare", String),
    resume: read("resume", switchOf) ?? false,
    secrets: [
      apiKey,
      env.ARENA_HUB_TOKEN?.trim(),
      ...secretsIn(extra),
      ...[endpoint, comfyui, registry].flatMap((item) => (typeof item === "object" ? item.secrets : [])),
    ].filter((secret): secret is string => Boolean(secret)),
  };
}
