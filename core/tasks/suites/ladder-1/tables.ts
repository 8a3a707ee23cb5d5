import { Unreadable } from "./effort.ts";

/** Every row repeats its table's headings. This is four times the longest answer. */
const MAX_REPEATED = 64_000;

function cellsOf(line: string): string[] {
  return line
    .trim()
    .replace(/^\||\|$/g, "")
    .split("|")
    .map((cell) => cell.trim());
}

function isRule(line = ""): boolean {
  return line.includes("|") && line.includes("-") && /^[\s|:-]+$/.test(line);
}

/**
 * Rewrites Markdown tables as "heading: cell" lines, so that each value stands next to its label. Where only the words
 * matter, `headings` may be "once": each then labels its first cell alone.
 */
export function flattenTables(text: string, headings: "repeated" | "once"): string {
  if (!text.includes("|")) return text;
  const lines = text.split("\n");
  let table: { labels: string[]; isGeneral: boolean; columnsUsed: number } | undefined;
  let repeated = 0;

  const flatten = (line: string, index: number): string => {
    if (isRule(line)) return "";
    if (!line.includes("|")) table = undefined;
    else if (isRule(lines[index + 1])) {
      const labels = cellsOf(line);
      table = { labels, isGeneral: !/free|avail|running|pending/i.test(labels.join()), columnsUsed: 0 };
      return "";
    }
    if (!table) return line;
    const { labels, isGeneral, columnsUsed } = table;
    const cells = cellsOf(line);
    // Two columns under general headings are labels and their values.
    if (cells.length === 2 && isGeneral) return cells.join(": ");
    table.columnsUsed = Math.max(columnsUsed, cells.length);
    const labelOf = (column: number): string => {
      const label = labels[column] ?? "";
      if (column >= columnsUsed) return label;
      if (headings === "once") return "";
      repeated += label.length;
      if (repeated > MAX_REPEATED) throw new Unreadable("the answer's tables are too large to be read");
      return label;
    };
    return cells.map((cell, column) => `${labelOf(column)}: ${cell}`).join(", ");
  };

  for (const [index, line] of lines.entries()) lines[index] = flatten(line, index);
  return lines.join("\n");
}
