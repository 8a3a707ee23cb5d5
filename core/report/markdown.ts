import type { Gate } from "../ranking/gate.ts";
import { linesOf, oneLine } from "../record/text.ts";

/** Somebody else's text as Markdown that shows just that text: no markup, link, mention, emoji or table break. */
export function plain(text: string): string {
  return (
    oneLine(text)
      .replace(/[\\`*[\]|~$]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[#+=-]|(?<=^\d+)[.)](?= )/gu, "\\$&")
      .replace(/&/g, "&amp;")
      .replace(/</g, "&lt;")
      .replace(/>/g, "&gt;")
      // GitHub finds mentions, references, emoji and addresses after Markdown is read, so an escape does not stop it.
      .replace(/@|#(?=\d)|:(?=\/\/|[\w+-]+:)|www(?=\.)/gi, "$&&#8203;")
  );
}

export function table(headings: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  return [line(headings), line(headings.map(() => "---")), ...rows.map(line)].join("\n");
}

export function bullets(lines: string[]): string {
  return lines.map((line) => `- ${line}`).join("\n");
}

/** Blocks under a heading; nothing at all if there are none. */
export function section(heading: string, ...blocks: (string | false | undefined)[]): string {
  const content = blocks.filter(Boolean);
  return content.length > 0 ? [heading, ...content].join("\n\n") : "";
}

/** A program's output, in a fence that nothing in it can close. */
function verbatim(text: string): string {
  const lines = linesOf(text).join("\n");
  const fence = "`".repeat((lines.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2) + 1);
  return `${fence}text\n${lines}\n${fence}`;
}

export function gateMarkdown({ verdict, findings, stderr }: Gate): string {
  const output = stderr && `The tool server's standard error ended:\n\n${verbatim(stderr)}`;
  return section(`## Gate: ${verdict}`, bullets(findings.map(plain)), output);
}

/** A table without the columns that nothing is known for. */
export function sparseTable<T>(columns: [string, (item: T) => string][], items: T[]): string {
  const shown = columns.filter(([, cell]) => items.some((item) => cell(item)));
  return items.length > 0
    ? table(
        shown.map(([heading]) => heading),
        items.map((item) => shown.map(([, cell]) => cell(item))),
      )
    : "";
}
