import { readFileSync, writeFileSync } from "node:fs";
import { RUN_OPTIONS, type RunOption } from "../core/run/options.ts";

// `npm run settings`: writes action.yml's inputs and the manual's table from the table of settings.

function sentence(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

function meaningOf({ help, value }: RunOption): string {
  const choices = value?.includes("|") ? ` (${value.replaceAll("|", ", ")})` : "";
  return sentence(help + choices);
}

function inputOf(option: RunOption): string {
  const fallback = option.default ?? option.otherwise;
  const parts = [meaningOf(option), !option.value && "True or false.", fallback && `Default: ${fallback}.`];
  return `  ${option.name}:\n    description: ${JSON.stringify(parts.filter(Boolean).join(" "))}`;
}

function rowOf(option: RunOption): string {
  const fallback = option.default ? `\`${option.default}\`` : (option.otherwise ?? (option.value ? "none" : "off"));
  const meaning = [meaningOf(option), option.notes].filter(Boolean).join(" ");
  return `| \`--${option.name}\` | \`${option.variable}\` | ${fallback} | ${meaning} |`;
}

/** Each file, with what belongs between its two lines that name this script. */
export const GENERATED = {
  "action.yml": RUN_OPTIONS.map(inputOf),
  "docs/running.md": [
    "",
    "| Flag | Variable | Default | Meaning |",
    "| --- | --- | --- | --- |",
    ...RUN_OPTIONS.map(rowOf),
    "",
  ],
};

export function regenerate(text: string, lines: string[]): string {
  const all = text.split("\n");
  const [start, end] = all.flatMap((line, index) => (line.includes("npm run settings") ? [index] : []));
  if (start === undefined || end === undefined) throw new Error("two lines must say `npm run settings`");
  return [...all.slice(0, start + 1), ...lines, ...all.slice(end)].join("\n");
}

if (import.meta.main) {
  for (const [path, lines] of Object.entries(GENERATED))
    writeFileSync(path, regenerate(readFileSync(path, "utf8"), lines));
}
