import { Command, CommanderError, Option } from "commander";
import { type Environment, gather, type OptionName, RUN_OPTIONS, type Typed } from "../core/run/options.ts";
import { readerOf } from "../core/run/typed.ts";
import { arenaVersion } from "../core/system/package.ts";
import { type Streams, Terminal } from "./terminal.ts";

// Every command's code is imported when it is run, so that --help starts fast.

/** Collects the values of a flag that may be given more than once. */
function repeated(item: string, all: string[] = []): string[] {
  return [...all, item];
}

const playing = () => import("./playing.ts");
const results = () => import("./results.ts");
const modelFiles = () => import("./model-files.ts");
const serving = () => import("./serving.ts");
const sharing = () => import("./sharing.ts");
const PROVIDER: OptionName[] = ["models", "api", "base-url"];
const SERVER: OptionName[] = ["comfyui", "checkpoint"];

export function createProgram(terminal: Terminal): Command {
  const { stdout, stderr } = terminal.io;
  const program = new Command("comfy-arena")
    .description("Can this LLM really drive ComfyUI? Tasks that are judged on what the server did.")
    .version(arenaVersion())
    .showHelpAfterError("Run with --help to see the usage.")
    .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => stderr.write(text) })
    .exitOverride();

  /** A command that takes those of `run`'s settings that `names` lists, or all of them. */
  function command(usage: string, description: string, names?: OptionName[], parent = program): Command {
    const made = parent.command(usage).description(description);
    const options = RUN_OPTIONS.filter(({ name }) => names?.includes(name) ?? true);
    for (const { name, value, help, variable, default: initial, otherwise } of options) {
      const fallback = initial ?? otherwise;
      const flag = value ? `--${name} <${value}>` : `--${name}`;
      made.option(flag, fallback ? `${help} (${variable}; default: ${fallback})` : `${help} (${variable})`);
    }
    return made;
  }

  function typedOf(made: Command, env = terminal.env): Typed {
    const own = (name: string): boolean => made.options.some((option) => option.name() === name);
    const all = gather((name) => made.opts()[new Option(`--${name}`).attributeName()]?.toString(), env);
    return Object.fromEntries(Object.entries(all).filter(([name]) => own(name)));
  }

  function outOf(made: Command): string {
    return readerOf(typedOf(made)).need("out", String);
  }

  command("run", "run models through a suite; the provider's key goes in ARENA_API_KEY")
    .option(
      "--dry-run",
      "play nothing: say how many attempts the run would play, and about how long and how much (ARENA_DRY_RUN)",
    )
    .action(async (options, made) => (await playing()).run(terminal, typedOf(made), options));
  command("doctor", "check a set-up, run the oracle on it, and time the models", [
    ...PROVIDER,
    ...SERVER,
    "suite",
    "out",
    "registry-url",
    "tools",
    "allow-nodes",
    "mcp-path",
    "agent",
    "agent-env",
    "scenarios",
    "context",
    "max-output-tokens",
    "extra",
    "stream",
    "scenario-timeout-ms",
    "wait-timeout-ms",
  ]).action(async (_options, made) => (await playing()).doctor(terminal, typedOf(made)));
  command("tasks", "print the tasks that a seed draws", ["suite", "split", "seed", "out", "scenarios", ...SERVER])
    .option("--json", "as JSON")
    .action(async (options, made) => (await playing()).tasks(terminal, typedOf(made), options));
  command("env", "serve episodes to a trainer; by default horizon's training split, with the sandbox's registry", [
    "suite",
    "split",
    "scenarios",
    ...SERVER,
    "registry-url",
    "tools",
    "allow-nodes",
    "mcp-path",
    "max-rounds",
    "wait-timeout-ms",
  ])
    .option("--port <N>", "the port on 127.0.0.1, or 0 for a free one", "8789")
    .option("--max-connections <N>", "how many episodes may be under way at once", "512")
    .option("--idle-timeout-ms <MS>", "close a connection that is silent for this long", "1800000")
    .action(async (options, made) => (await import("./env.ts")).env(terminal, typedOf(made), options));
  command("smoke-panel", "drive one real turn of each model through comfyui-mcp's panel orchestrator", [
    ...PROVIDER,
    ...SERVER,
    "mcp-path",
    "out",
  ]).action(async (_options, made) => (await playing()).smokePanel(terminal, (env) => typedOf(made, env)));
  command("checkpoint <file>", "write a tiny checkpoint that renders on a CPU", []).action(async (file) =>
    (await modelFiles()).checkpoint(terminal, file),
  );
  command(
    "kit <models-dir>",
    "write the small models that the workshop runs on into ComfyUI's models folder",
    [],
  ).action(async (folder) => (await modelFiles()).kit(terminal, folder));

  const suite = command("suite", "make and check a suite of your own workflows", []);
  command("add <folder> [name]", "make a task from a workflow, or one from each in a folder", ["comfyui"], suite)
    .requiredOption("--from <PATH>", "a workflow, a picture or video that ComfyUI saved, or a folder of those")
    .option("--changes <N>", "with a folder, how many changes each task asks for (default: 3)")
    .action(async (folder, name, options, made) =>
      (await import("./suite-add.ts")).add(terminal, folder, name, options, typedOf(made)),
    );
  command(
    "check <suite>",
    "run a suite's references, right graphs and near misses, and print each task's margin",
    ["comfyui", "allow-nodes", "scenarios", "wait-timeout-ms"],
    suite,
  )
    .option("--seed <N>", "the first seed to draw the tasks from", "1")
    .option("--trials <N>", "how many seeds to try", "1")
    .action(async (name, { seed, trials }, made) =>
      (await playing()).check(terminal, name, { ...typedOf(made), seed, trials }),
    );

  const profile = command("profile", "describe an MCP server's tools to the arena", []);
  command(
    "init <command...>",
    "start a server, list its tools and write a profile to edit; put -- before the command",
    [],
    profile,
  )
    .option("--out <FILE>", "the profile to write", "arena-profile.json")
    .option("--env <NAME=VALUE>", "a variable for the server, beside COMFYUI_URL={comfyui}; may be repeated", repeated)
    .option("--url <URL>", "where it speaks streamable HTTP, such as http://127.0.0.1:{mcpPort}/mcp")
    .action(async (words, options) => (await import("./profile.ts")).init(terminal, words, options));

  command("report", "rebuild the report, the JSON and the pictures from the records", ["out"]).action(
    async (_options, made) => (await results()).report(terminal, outOf(made)),
  );
  command("view", "read a results folder in a browser, also while a run writes to it", ["out"])
    .option("--port <N>", "the port on 127.0.0.1, or 0 for a free one (default: 8788, or a free one if that is taken)")
    .action(async (options, made) => (await serving()).view(terminal, outOf(made), options));
  command("graphic", "draw the light and dark leaderboards", ["out"])
    .option("--cohort <KEY>", "the cohort to draw; by default the real one that was played last")
    .action(async (options, made) => (await results()).graphic(terminal, outOf(made), options));
  command("merge <folder...>", "bring other results folders' trials into this one", ["out"]).action(
    async (folders, _options, made) => (await results()).merge(terminal, folders, outOf(made)),
  );
  command("compare <folder>", "tell whether any scenario has dropped since an earlier results folder", ["out"]).action(
    async (folder, _options, made) => (await results()).compare(terminal, folder, outOf(made)),
  );
  command("versus <a> <b>", "compare two models, by name or row key, on the seeds that both played", ["out"])
    .option("--cohort <KEY>", "the cohort to compare them in, where they share several")
    .option("--json", "as JSON")
    .action(async (a, b, options, made) =>
      (await import("./versus.ts")).versusCommand(terminal, a, b, outOf(made), options),
    );
  // These two have their own --models and --seed: a variable that was set for `run` must not choose for them.
  command("export", "write every attempt to standard output, for fine-tuning, a spreadsheet or CI", ["out"])
    .option("--format <FORMAT>", "one of jsonl, chat, csv and junit", "jsonl")
    .option("--models <LIST>", "only these models, by name or row key", repeated)
    .option("--split <train|test>", "only this split")
    .option("--verdict <LIST>", "only these verdicts: PASS, PARTIAL, FAIL, ERROR, NOT_OFFERED", repeated)
    .action(async (options, made) => (await import("./export.ts")).exportCommand(terminal, outOf(made), options));
  command("remove <trial...>", "delete trials, by id or file name, or all of a model's, by name or row key", ["out"])
    .option("--seed <N>", "only the trials of this seed")
    .option("--cohort <KEY>", "only the trials in this cohort")
    .option("--dry-run", "list the trials, and delete nothing")
    .option("--yes", "delete without asking; needed off a terminal")
    .action(async (words, options, made) =>
      (await import("./remove.ts")).removeCommand(terminal, words, outOf(made), options),
    );
  command("import <file>", "read a results file of the original arena, as an unverified cohort", ["out"])
    .option("--hub <URL>", "import it on a hub instead, with the operator's token in ARENA_HUB_TOKEN")
    .action(async (file, options, made) => (await results()).importFile(terminal, file, outOf(made), options));

  command("sign", "sign the records that are not signed yet", ["out"]).action(async (_options, made) =>
    (await sharing()).sign(terminal, outOf(made)),
  );
  command(
    "verify <file...>",
    "check offline that a signed record is intact, and that its scores follow from its evidence",
    [],
  ).action(async (files) => (await sharing()).verify(terminal, files));
  command("submit", "send the signed records to a hub, or open a pull request with them", ["out"])
    .option("--hub <URL>", "the hub (ARENA_HUB_URL); its token goes in ARENA_HUB_TOKEN")
    .addOption(new Option("--pr", "open a pull request; the token goes in GITHUB_TOKEN").conflicts("hub"))
    .option("--repo <OWNER/NAME>", "the repository that takes pull requests (ARENA_REPO)")
    .option(
      "--share-suite <NAME>",
      "send this suite folder's records too, for anybody to read; may be repeated",
      repeated,
    )
    .option("--dry-run", "sign and list what would go, and send nothing")
    .option("--yes", "open the pull request without asking; needed off a terminal")
    .action(async (options, made) => (await sharing()).submit(terminal, outOf(made), options));
  command("hub", "serve a hub from an embedded database; the operator's token goes in ARENA_HUB_TOKEN", [])
    .option("--port <N>", "the port, or 0 for a free one", "8787")
    .option("--host <ADDRESS>", "the address to listen on", "127.0.0.1")
    .option("--db <FILE>", "the database file", "arena-hub.db")
    .action(async (options) => (await serving()).hub(terminal, options));

  return program;
}

/** Runs one command line, without the program's own name, and gives its exit status. */
export async function main(argv: string[], env: Environment, io: Streams): Promise<number> {
  const terminal = new Terminal(env, io);
  try {
    await createProgram(terminal).parseAsync(argv, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    terminal.failWith(error);
  }
  return terminal.exitCode;
}
