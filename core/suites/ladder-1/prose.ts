import { withoutReasoning } from "../../scenarios/reasoning.ts";

function cellsOf(line: string): string[] {
  return line
    .trim()
    .replace(/^\||\|$/g, "")
    .split("|")
    .map((cell) => cell.trim());
}

/** Rewrites Markdown tables as "heading: cell" lines, so that each value stands next to its label. */
function flattenTables(text: string): string {
  const lines = text.split("\n");
  const isRule = (line = ""): boolean => line.includes("|") && line.includes("-") && /^[\s|:-]+$/.test(line);
  let headings: string[] = [];
  return lines
    .map((line, index) => {
      if (isRule(line)) return "";
      if (!line.includes("|")) headings = [];
      else if (isRule(lines[index + 1])) {
        headings = cellsOf(line);
        return "";
      }
      if (headings.length === 0) return line;
      const cells = cellsOf(line);
      // Two columns under general headings are labels and their values.
      if (cells.length === 2 && !/free|avail|running|pending/i.test(headings.join())) return cells.join(": ");
      return cells.map((cell, column) => `${headings[column] ?? ""}: ${cell}`).join(", ");
    })
    .join("\n");
}

/** An answer without Markdown, typographic variants or inline reasoning, in lower case. */
export function plainAnswer(answer: string): string {
  const text = withoutReasoning(answer.replace(/^[\s\S]*<\/think>/i, ""))
    .replace(/(?<=\d)[\u00a0\u202f\u2009](?=\d{3})/g, "")
    .normalize("NFKC")
    .replace(/\r\n?/g, "\n")
    .replace(/[\u2010-\u2013\u2212]/g, "-")
    .replace(/[‘’]/g, "'")
    .replace(/\\(?:text\w{0,2}|mathrm|boxed)\{([^{}]*)\}/g, "$1")
    .replace(/\\[,;! ]|\$/g, " ")
    .replace(/\\([_*.\-[\]()])/g, "$1")
    .replace(/[*`"“”]/g, "")
    .replace(/(?<![\p{L}\p{N}_])_{1,2}([\p{L}\p{N}][^_\n]{0,200})_{1,2}(?![\p{L}\p{N}_.])/gu, "$1");
  return flattenTables(text)
    .replace(/[^\S\n]+/g, " ")
    .toLowerCase();
}

const JOINED_BEFORE = /[\p{L}\p{N}][_-]?$/u;
const JOINED_AFTER = /^([_-]?[\p{L}\p{N}]|\.\d)/u;

/** Replaces `name` where it stands whole, and not as a part of a longer one. A pattern for each name is slow to compile. */
export function replaceName(answer: string, name: string, mark: string): string {
  const wanted = plainAnswer(name).trim();
  if (!wanted) return answer;
  return answer.replaceAll(wanted, (found: string, start: number) => {
    const end = start + found.length;
    return JOINED_BEFORE.test(answer.slice(Math.max(0, start - 3), start)) ||
      JOINED_AFTER.test(answer.slice(end, end + 3))
      ? found
      : mark;
  });
}

export function mentions(answer: string, name: string): boolean {
  return replaceName(answer, name, "") !== answer;
}

/** A file's name without its folder or extension. */
export function stemOf(file: string): string {
  return file.replace(/^.*[\\/]/, "").replace(/\.\w+$/, "");
}

export function sentencesOf(answer: string): string[] {
  return answer.split(/\n|[.!?;]\s/);
}
