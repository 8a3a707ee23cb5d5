// No imports: `--help` reads this table, and should start fast.

export interface RunOption {
  /** The flag, and the Action's input. */
  name: string;
  /** The placeholder of its value. A switch has none. */
  value?: string;
  variable?: string;
  help: string;
  default?: string;
}

function option<const Name extends string>(name: Name, rest: Omit<RunOption, "name">): RunOption & { name: Name } {
  return { name, variable: `ARENA_${name.toUpperCase().replaceAll("-", "_")}`, ...rest };
}

export const RUN_OPTIONS = [
  option("models", {
    value: "a,b",
    help: "models to run; by default, those of five common Ollama models that are installed",
  }),
  option("api", { value: "ollama|openai", help: "the provider's dialect", default: "ollama" }),
  option("base-url", { value: "URL", help: "the provider's address; by default OLLAMA_HOST, else the local Ollama" }),
  option("tier", { value: "NAME", help: "a label that boards can be filtered by", default: "local" }),
  option("out", { value: "FOLDER", help: "the results folder", default: "arena-results" }),
  option("comfyui", {
    value: "URL|sandbox",
    variable: "COMFYUI_URL",
    help: "the ComfyUI server",
    default: "http://127.0.0.1:8188",
  }),
  option("checkpoint", {
    value: "FILE",
    variable: "COMFYUI_DEFAULT_CHECKPOINT",
    help: "the checkpoint to render with; by default the server's first",
  }),
  option("registry-url", {
    value: "URL|sandbox",
    help: "the node registry; by default the Comfy Registry, or the sandbox's own",
  }),
  option("tools", { value: "builtin|comfyui-mcp|PROFILE", help: "the tool surface", default: "builtin" }),
  option("mcp-path", { value: "FOLDER", help: "where comfyui-mcp is installed; by default the current folder" }),
  option("scenarios", { value: "a,b", help: "scenarios to run", default: "all" }),
  option("trials", { value: "N", help: "trials for each model", default: "1" }),
  option("seed", { value: "N", help: "the first trial's seed; by default the results folder's next" }),
  option("concurrency", { value: "N", help: "trials to run at once, for hosted models", default: "1" }),
  option("max-rounds", { value: "N", help: "replies that a model gets for one task", default: "22" }),
  option("scenario-timeout-ms", { value: "MS", help: "a model's own time for one task", default: "360000" }),
  option("wait-timeout-ms", {
    value: "MS",
    help: "the longest wait for one render, for other people's jobs or for a model to load",
    default: "600000",
  }),
  option("max-cost", { value: "AMOUNT", help: "stop once the provider reports this much spent" }),
  option("max-tokens", { value: "N", help: "stop once this many tokens are spent" }),
  option("context", { value: "TOKENS", help: "Ollama's context window", default: "16384" }),
  option("temperature", { value: "T", help: "sampling temperature", default: "0" }),
  option("max-output-tokens", { value: "N", help: "the longest reply", default: "4096" }),
  option("extra", { value: "JSON", help: "more fields for every request to the provider" }),
  option("min-score", { value: "N", help: "fail if a model's mean total is lower" }),
  option("compare", { value: "FOLDER", help: "play this results folder's seeds, and fail if a scenario has dropped" }),
  option("resume", { help: "finish the folder's unfinished trials, and retry their ERRORs" }),
];

export type OptionName = (typeof RUN_OPTIONS)[number]["name"];
/** Settings as they were typed. */
export type Typed = Partial<Record<OptionName, string>>;
export type Environment = Record<string, string | undefined>;

/** A flag or an input beats its variable, and an empty one counts as not given. */
export function gather(given: (name: OptionName) => string | undefined, env: Environment): Typed {
  const values = RUN_OPTIONS.map(({ name, variable = "" }) => [name, given(name)?.trim() || env[variable]?.trim()]);
  return Object.fromEntries(values.filter(([, value]) => value));
}
