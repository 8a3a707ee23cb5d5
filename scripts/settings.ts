import { readFileSync, writeFileSync } from "node:fs";
import type { Command, Option } from "commander";
import { parse } from "yaml";
import { createProgram } from "../cli/program.ts";
import { Terminal } from "../cli/terminal.ts";
import { RUN_OPTIONS, type RunOption } from "../core/run/options.ts";

// `npm run settings`: writes action.yml's inputs from the table of settings, and the reference from those and the CLI.

const ROOT = new URL("..", import.meta.url);

const OTHER_VARIABLES = {
  ARENA_API_KEY: "The provider's key.",
  ARENA_COMFYUI_HEADERS: "Lines of `Name: value` for a ComfyUI [behind a login](running.md#logins-and-proxies).",
  ARENA_HUB_TOKEN: "The token of a [hub](hub.md)'s operator.",
  "GITHUB_TOKEN, GH_TOKEN": "For `submit --pr`.",
  "SMOKE_MODELS, SMOKE_API, SMOKE_BASE_URL":
    "For `smoke-panel`, in place of their `ARENA_` variables. `SMOKE_BASE_URL` selects `--api openai`.",
  SMOKE_BRIDGE_PORT: "The first model gets this port and the four below it, and each later one five higher.",
  SMOKE_TURN_TIMEOUT_MS: "The limit on the panel's turn. Default: 240000.",
};

const EXIT_STATUSES = {
  0: "Done.",
  1: "A gate, verification or check failed, a record could not be sent, an attempt ended in ERROR, or the run stopped early.",
  2: "The command or the set-up is wrong.",
};

type Entries = Record<string, { description: string; default?: string }>;

function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

function describeSetting({ help, value }: RunOption): string {
  const choices = value?.includes("|") ? ` (${value.replaceAll("|", ", ")})` : "";
  return sentence(help + choices);
}

function renderInput(option: RunOption): string {
  const fallback = option.default ?? option.otherwise;
  const parts = [describeSetting(option), !option.value && "True or false.", fallback && `Default: ${fallback}.`];
  return `  ${option.name}:\n    description: ${JSON.stringify(parts.filter(Boolean).join(" "))}`;
}

/** The manifest, with new inputs between its two lines that name this script. */
function renderManifest(manifest: string): string {
  const lines = manifest.split("\n");
  const [start, end] = lines.flatMap((line, index) => (line.includes("npm run settings") ? [index] : []));
  if (start === undefined || end === undefined) throw new Error("two lines of action.yml must say `npm run settings`");
  return [...lines.slice(0, start + 1), ...RUN_OPTIONS.map(renderInput), ...lines.slice(end)].join("\n");
}

function renderSetting(option: RunOption): string {
  const fallback = option.default ? `\`${option.default}\`` : option.otherwise;
  const parts = [describeSetting(option), fallback && `Default: ${fallback}.`, option.notes];
  return `- \`--${option.name}\`, \`${option.variable}\`: ${parts.filter(Boolean).join(" ")}`;
}

function isSetting({ long, description }: Option): boolean {
  return RUN_OPTIONS.some(({ name, help }) => long === `--${name}` && description.startsWith(help));
}

function renderFlag({ flags, description, defaultValue }: Option): string {
  return `- \`${flags}\`: ${sentence(description)}${defaultValue ? ` Default: \`${defaultValue}\`.` : ""}`;
}

function renderCommand(command: Command, parents = ""): string[] {
  const name = parents + command.name();
  if (command.commands.length > 0) return command.commands.flatMap((child) => renderCommand(child, `${name} `));
  const usage = `${name} ${command.usage().replace("[options]", "").trim()}`.trim();
  const settings = command.options.filter(isSetting).map(({ long }) => `\`${long}\``);
  const takes = settings.length === RUN_OPTIONS.length ? "every [setting](#settings)" : settings.join(", ");
  return [
    `### \`${usage}\``,
    sentence(command.description()) + (takes && ` Takes ${takes}.`),
    command.options
      .filter((option) => !isSetting(option))
      .map(renderFlag)
      .join("\n"),
  ];
}

function renderEntries(entries: Entries): string {
  return Object.entries(entries)
    .filter(([name]) => !RUN_OPTIONS.some((option) => option.name === name))
    .map(
      ([name, entry]) => `- \`${name}\`: ${entry.description}${entry.default ? ` Default: \`${entry.default}\`.` : ""}`,
    )
    .join("\n");
}

function renderList(meanings: Record<string, string>): string {
  return Object.entries(meanings)
    .map(([name, meaning]) => `- \`${name.replaceAll(", ", "`, `")}\`: ${meaning}`)
    .join("\n");
}

function renderReference({ inputs, outputs }: Record<"inputs" | "outputs", Entries>): string {
  const blocks = [
    "# Reference",
    "`npm run settings` writes this page from the code.",
    "## Commands",
    "Each follows `comfy-arena`, or `npm run cli --` in a clone.",
    ...createProgram(new Terminal({}, process)).commands.flatMap((command) => renderCommand(command)),
    "## Settings",
    "Each is a flag, a variable, and the Action's input of the flag's name. A flag or an input beats its variable, and an empty one counts as not given.",
    RUN_OPTIONS.map(renderSetting).join("\n"),
    "## Other variables",
    renderList(OTHER_VARIABLES),
    "## Exit statuses",
    renderList(EXIT_STATUSES),
    "## The Action's inputs",
    "Every [setting](#settings), and:",
    renderEntries(inputs),
    "## The Action's outputs",
    renderEntries(outputs),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

/** What each generated file should hold, by its path in the repository. */
export function generateFiles(): Record<string, string> {
  const manifest = renderManifest(readFileSync(new URL("action.yml", ROOT), "utf8"));
  return { "action.yml": manifest, "docs/reference.md": renderReference(parse(manifest)) };
}

if (import.meta.main)
  for (const [path, text] of Object.entries(generateFiles())) writeFileSync(new URL(path, ROOT), text);
