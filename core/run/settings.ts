import { basename, resolve } from "node:path";
import type { Provider } from "../models/provider.ts";
import type { AgentSettings } from "../players/agent/settings.ts";
import { messageOf } from "../record/errors.ts";
import { TIERS } from "../record/model-info.ts";
import { type Limits, MAX_SEED } from "../record/schema.ts";
import { isFolder, readSuiteFolder } from "../store/suites/read.ts";
import type { Endpoint } from "../system/endpoint.ts";
import { SetupError } from "../system/errors.ts";
import { keepOutOfLog } from "../system/log.ts";
import { proxySecrets } from "../system/proxy.ts";
import { labelOf, type Scenario, type Suite } from "../tasks/suite.ts";
import { DEFAULT_SUITE, suiteCalled, suiteLabels, testSplitOf } from "../tasks/suites/catalog.ts";
import { hasTracks } from "../tasks/suites/early-stop.ts";
import { agentSettingsOf, secretsOfAgent } from "./agent-settings.ts";
import { comfyHeadersOf, HEADERS_VARIABLE } from "./comfy-headers.ts";
import { secretsIn } from "./extra-secrets.ts";
import type { Environment, Typed } from "./options.ts";
import { providerOf } from "./provider-settings.ts";
import {
  addressOf,
  choiceOf,
  decimal,
  listOf,
  type Parse,
  readerOf,
  short,
  splitItems,
  switchOf,
  whole,
} from "./typed.ts";

const DAY_MS = 86_400_000;

/** The settings that mean the same in every suite. */
export interface BaseSettings {
  typed: Typed;
  models: string[] | undefined;
  provider: Provider;
  agent: AgentSettings | undefined;
  out: string;
  comfyui: Endpoint | "sandbox";
  checkpoint: string | undefined;
  registry: Endpoint | "sandbox" | undefined;
  mcpPath: string | undefined;
  allowNodes: string[];
  trials: number;
  seed: number | undefined;
  concurrency: number;
  waitTimeoutMs: number;
  maxCost: number | undefined;
  maxTokens: number | undefined;
  compare: string | undefined;
  resume: boolean;
  /** What must reach no record, transcript or log. */
  secrets: string[];
}

export interface Settings extends BaseSettings {
  suite: Suite;
  scenarios: Scenario[];
  /** The suite has tracks, and no sizes were chosen. */
  earlyStop: boolean;
  tools: string;
  limits: Limits;
  minScore: number | undefined;
}

function server(port?: number): Parse<Endpoint | "sandbox"> {
  return (text, label) => (text.toLowerCase() === "sandbox" ? "sandbox" : addressOf(text, label, { port }));
}

/** Its message may name a suite folder's tasks and quote their files, which a public log must not. */
export class SuiteFolderError extends SetupError {
  /** The suite's name. */
  readonly suite: string;

  constructor(folder: string, message: string) {
    super(message);
    this.suite = basename(resolve(folder));
  }
}

function readFolder(folder: string): Suite {
  try {
    return readSuiteFolder(folder);
  } catch (error) {
    throw new SuiteFolderError(folder, messageOf(error));
  }
}

/** A built-in suite's name beats a folder's, which `./` then tells apart. */
function suiteOf(text: string, label: string): Suite {
  const suite = suiteCalled(text);
  if (suite?.retired) throw new SetupError(suite.retired);
  if (suite) return suite;
  if (isFolder(text)) return readFolder(text);
  const known = suiteLabels().join(", ");
  throw new SetupError(
    `${label} takes ${known}, a name alone for its newest version, or a suite's folder; "${text}" is none of them.`,
  );
}

function splitOf(suite: Suite, text: string, label: string): Suite {
  const test = testSplitOf(suite);
  if (choiceOf(text, label, ["train", "test"]) === "test") return test;
  if (test.training) return test.training;
  throw new SetupError(`${labelOf(suite)} has no training split. Pass --suite horizon, or --split test.`);
}

/**
 * The scenarios that a list chooses, in the suite's order. Undefined for "all". An id may have spaces, and its case
 * counts only if it must.
 */
function scenariosOf({ scenarios, folder }: Suite, text: string, label: string): Scenario[] | undefined {
  const find = (name: string): Scenario | undefined =>
    scenarios.find(({ id }) => id === name) ?? scenarios.find(({ id }) => id.toLowerCase() === name.toLowerCase());
  const names = find(text) ? [text] : splitItems(text).flatMap((item) => (find(item) ? item : listOf(item)));
  const isAll = (name: string): boolean => name.toLowerCase() === "all" && !find(name);
  const named = names.flatMap((name) => {
    const found = isAll(name) ? scenarios : find(name);
    if (found) return found;
    const message = `${label} takes all, ${scenarios.map(({ id }) => id).join(", ")}; "${name}" is none of them.`;
    throw folder ? new SuiteFolderError(folder, message) : new SetupError(message);
  });
  return names.length === 0 || names.some(isAll) ? undefined : scenarios.filter((scenario) => named.includes(scenario));
}

export function parseBaseSettings(typed: Typed, env: Environment): BaseSettings {
  const { read, need } = readerOf(typed);
  const provider = providerOf(typed, env);
  const login = comfyHeadersOf(env[HEADERS_VARIABLE]);
  const place = need("comfyui", server(8188));
  const comfyui = place === "sandbox" ? place : { ...place, headers: { ...place.headers, ...login.headers } };
  const registry = read("registry-url", server());
  const named = read("models", (text, label) => listOf(text).map((name) => short(name, label)));
  const models = named?.length ? named : undefined;
  // Nothing tells where an agent program's model runs.
  const agent = agentSettingsOf(typed, env, { models, tier: read("tier", short) ?? TIERS.agent });

  const settings: BaseSettings = {
    typed,
    models,
    agent,
    provider,
    out: need("out", String),
    comfyui,
    checkpoint: read("checkpoint", short),
    registry,
    mcpPath: read("mcp-path", String),
    allowNodes: read("allow-nodes", splitItems) ?? [],
    trials: need("trials", whole(1, 1_000)),
    seed: read("seed", whole(0, MAX_SEED)),
    concurrency: need("concurrency", whole(1, 64)),
    waitTimeoutMs: need("wait-timeout-ms", whole(1, DAY_MS)),
    maxCost: read("max-cost", decimal(0, 1e6)),
    maxTokens: read("max-tokens", whole(1, 1e12)),
    compare: read("compare", String),
    resume: read("resume", switchOf) ?? false,
    secrets: [
      provider.apiKey,
      ...secretsIn([provider.sampling.extra, provider.query]),
      env.ARENA_HUB_TOKEN?.trim(),
      ...login.secrets,
      ...proxySecrets(env),
      ...secretsOfAgent(agent),
      ...[provider.endpoint, comfyui, registry].flatMap((item) => (typeof item === "object" ? item.secrets : [])),
    ].filter((secret): secret is string => Boolean(secret)),
  };
  keepOutOfLog(settings);
  return settings;
}

export function minScoreOf(typed: Typed, scenarios: number): number | undefined {
  return readerOf(typed).read("min-score", decimal(0, 2 * scenarios));
}

/** The one reading of `run`'s settings, for the CLI and the Action alike. */
export function parseSettings(typed: Typed, env: Environment): Settings {
  const { read } = readerOf(typed);
  const named = read("suite", suiteOf) ?? DEFAULT_SUITE;
  const suite = read("split", (text, label) => splitOf(named, text, label)) ?? named;
  const chosen = read("scenarios", (text, label) => scenariosOf(suite, text, label));
  return {
    ...parseBaseSettings(typed, env),
    suite,
    scenarios: chosen ?? suite.scenarios,
    earlyStop: !chosen && hasTracks(suite),
    tools: read("tools", String) ?? suite.tools,
    limits: {
      maxRounds: read("max-rounds", whole(1, 100)) ?? suite.limits.maxRounds,
      timeoutMs: read("scenario-timeout-ms", whole(1, DAY_MS)) ?? suite.limits.timeoutMs,
      maxNudges: suite.limits.maxNudges,
    },
    minScore: minScoreOf(typed, suite.scenarios.length),
  };
}
