// The one table of settings. The flags and variables come from it, and `npm run settings` writes action.yml's inputs
// and the reference from it. No imports: `--help` reads it, and should start fast.

export interface RunOption {
  /** The flag, and the Action's input. */
  name: string;
  /** The placeholder of its value. A switch has none. */
  value?: string;
  variable: string;
  help: string;
  /** Read as if it had been typed. */
  default?: string;
  /** In words, a default that depends on something else. */
  otherwise?: string;
  /** For the manual alone, in Markdown. */
  notes?: string;
}

function option<const Name extends string>(
  name: Name,
  rest: Omit<RunOption, "name" | "variable"> & { variable?: string },
): RunOption & { name: Name } {
  return { name, variable: `ARENA_${name.toUpperCase().replaceAll("-", "_")}`, ...rest };
}

export const RUN_OPTIONS = [
  option("models", {
    value: "a,b",
    help: "models to run",
    otherwise: "those installed of gemma4:e4b, gemma4:e2b, qwen3:8b, qwen3:4b and llama3.1:8b",
    notes: "Also `baseline:oracle`, `baseline:idle`, `baseline:bluffer` and `baseline:quitter`.",
  }),
  option("suite", {
    value: "NAME[@VERSION]|FOLDER",
    help: "the suite to play",
    otherwise: "the baseline's, else the results folder's, else the newest ladder",
    notes: "`ladder`, `workshop` or [a folder](suites.md).",
  }),
  option("split", {
    value: "train|test",
    help: "which of the suite's tasks to draw",
    otherwise: "test, but train for env",
    notes: "Only `horizon` has a training split. Its records are never ranked with test ones, or uploaded.",
  }),
  option("api", {
    value: "ollama|openai|responses",
    help: "the provider's dialect",
    default: "ollama",
    notes: "See [providers](running.md#providers).",
  }),
  option("base-url", {
    value: "URL",
    help: "the provider's address",
    otherwise: "OLLAMA_HOST, else the local Ollama",
  }),
  option("stream", {
    value: "true|false",
    help: "whether to ask for replies as streams",
    default: "true",
  }),
  option("tier", {
    value: "NAME",
    help: "a label that boards can be filtered by",
    otherwise: "local for a provider on your own network, hosted for any other, and agent with --agent",
  }),
  option("out", { value: "FOLDER", help: "the results folder", default: "arena-results" }),
  option("comfyui", {
    value: "URL|sandbox",
    variable: "COMFYUI_URL",
    help: "the ComfyUI server",
    default: "http://127.0.0.1:8188",
    notes: "`user:password@host` is sent as Basic auth.",
  }),
  option("checkpoint", {
    value: "FILE",
    variable: "COMFYUI_DEFAULT_CHECKPOINT",
    help: "the checkpoint to render with",
    otherwise: "the server's first",
    notes: "It must pass a small trial render. A picture suite names its own models, and ignores this.",
  }),
  option("registry-url", {
    value: "URL|sandbox",
    help: "the node registry",
    otherwise: "the Comfy Registry, or the sandbox's own",
    notes: "`sandbox` suits a machine with no internet.",
  }),
  option("tools", {
    value: "builtin|direct|comfyui-mcp|PROFILE",
    help: "the tool surface",
    otherwise: "the baseline's, else the results folder's, else direct",
    notes: "See [tool surfaces](agents.md#tools).",
  }),
  option("allow-nodes", {
    value: "a,b",
    help: "more node classes that graphs may use, such as custom ones",
    notes: "A model can then do whatever those nodes can. See [nodes](suites.md#nodes-that-may-run).",
  }),
  option("agent", {
    value: "COMMAND",
    help: "a program to play in place of the arena's own loop; --models then names its rows",
    notes: "See [agents](agents.md#an-agent-program).",
  }),
  option("agent-env", {
    value: "A,B",
    help: "the names of the variables that the agent program gets",
    notes: "Their values are treated as secrets.",
  }),
  option("mcp-path", { value: "FOLDER", help: "where comfyui-mcp is installed", otherwise: "the current folder" }),
  option("scenarios", {
    value: "a,b",
    help: "scenarios to run",
    otherwise: "all",
    notes: "A trial without all of them is not ranked.",
  }),
  option("trials", { value: "N", help: "trials for each model", default: "1", notes: "Up to 1,000." }),
  option("seed", {
    value: "N",
    help: "the first trial's seed",
    otherwise: "the results folder's next",
    notes: "A folder draws its seed once, and a model's new trials continue after its last.",
  }),
  option("concurrency", {
    value: "N",
    help: "trials to run at once, for hosted models",
    default: "1",
    notes: "Up to 64. Ollama's models always go one at a time, and are unloaded afterwards.",
  }),
  option("max-rounds", {
    value: "N",
    help: "replies that a model gets for one task, or for one turn of it",
    otherwise: "the suite's, which is 22 for the ladder and 30 for the others",
    notes: "Up to 100.",
  }),
  option("scenario-timeout-ms", {
    value: "MS",
    help: "a model's own time for one task, or for one turn of it",
    otherwise: "the suite's, which is 360000 for the ladder and 600000 for the others",
  }),
  option("wait-timeout-ms", {
    value: "MS",
    help: "the longest wait for one render, for other people's jobs or for a model to load",
    default: "600000",
  }),
  option("max-cost", {
    value: "AMOUNT",
    help: "stop once the provider reports this much spent",
    notes:
      "For this invocation. Requests under way can pass the cap. A cap that the provider gives no figures for is " +
      "refused: at once for Ollama's cost, otherwise after one reply.",
  }),
  option("max-tokens", {
    value: "N",
    help: "stop once this many tokens are spent",
    notes: "It works as `--max-cost` does.",
  }),
  option("context", {
    value: "TOKENS",
    help: "Ollama's context window",
    default: "16384",
    notes: "The record holds the window that Ollama really used.",
  }),
  option("temperature", { value: "T", help: "sampling temperature", default: "0" }),
  option("max-output-tokens", { value: "N", help: "the longest reply", default: "4096" }),
  option("extra", {
    value: "JSON",
    help: "more fields for every request to the provider",
    notes: 'They are recorded: `{"think": false}`, `{"reasoning_effort": "low"}`, `{"provider": {"only": ["NAME"]}}`.',
  }),
  option("min-score", {
    value: "N",
    help: "fail if a model's mean total is lower",
    notes: "See [gates](action.md#gates).",
  }),
  option("compare", {
    value: "FOLDER",
    help: "play this results folder's seeds, and fail if a scenario has dropped",
    notes: "See [gates](action.md#gates).",
  }),
  option("resume", {
    help: "finish the folder's unfinished trials, and retry their ERRORs",
    notes: "See [stopping and resuming](running.md#stopping-and-resuming).",
  }),
];

export type OptionName = (typeof RUN_OPTIONS)[number]["name"];
/** Settings as they were typed. */
export type Typed = Partial<Record<OptionName, string>>;
export type Environment = Record<string, string | undefined>;

/** A flag or an input beats its variable, and an empty one counts as not given. */
export function gather(given: (name: OptionName) => string | undefined, env: Environment): Typed {
  const values = RUN_OPTIONS.map(({ name, variable }) => [name, given(name)?.trim() || env[variable]?.trim()]);
  return Object.fromEntries(values.filter(([, value]) => value));
}
