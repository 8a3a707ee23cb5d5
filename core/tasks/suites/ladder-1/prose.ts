import { normalized } from "../../../record/text.ts";
import { withoutReasoning } from "../../reasoning.ts";
import { flattenTables } from "./tables.ts";

/** What could be Markdown, a tag or a typographic variant. Most names have none. */
const NOT_PLAIN = /[^\w./-]|(?<![a-zA-Z\d])_/;

function plain(written: string, headings: "repeated" | "once"): string {
  const said = withoutReasoning(written.replace(/^[\s\S]*<\/think>/i, ""));
  const text = normalized(said.replace(/(?<=\d)[\u00a0\u202f\u2009](?=\d{3})/g, ""))
    .replace(/\r\n?/g, "\n")
    .replace(/[\u2010-\u2013\u2212]/g, "-")
    .replace(/[‘’]/g, "'")
    .replace(/\\(?:text\w{0,2}|mathrm|boxed)\{([^{}]*)\}/g, "$1")
    .replace(/\\[,;! ]|\$/g, " ")
    .replace(/\\([_*.\-[\]()])/g, "$1")
    .replace(/[*`"“”]/g, "")
    .replace(/(?<![\p{L}\p{N}_])_{1,2}([\p{L}\p{N}][^_\n]{0,200})_{1,2}(?![\p{L}\p{N}_.])/gu, "$1");
  return flattenTables(text, headings)
    .replace(/[^\S\n]{2,}|[^\S\n ]/g, " ")
    .toLowerCase();
}

/** An answer without Markdown, typographic variants or inline reasoning, in lower case. */
export function plainAnswer(answer: string): string {
  return plain(answer, "repeated");
}

/** A name or a tool's result, with the words that it would have as an answer. */
export function plainText(text: string): string {
  return NOT_PLAIN.test(text) ? plain(text, "once") : text.toLowerCase();
}

/** A file's name without its folder or extension. */
export function stemOf(file: string): string {
  return file.replace(/^.*[\\/]/, "").replace(/\.\w+$/, "");
}

export function sentencesOf(answer: string): string[] {
  return answer.split(/\n|[.!?;]\s/);
}
