import { stringify } from "csv-stringify/sync";
import { describeAttempt, FIELDS, type Loaded } from "./attempts.ts";

/** What a spreadsheet would not leave as text. A text's own apostrophe gets one too, so that one can always be taken off. */
const NOT_TEXT = [
  /^[\s\p{Cf}]*[=+\-@＝＋－＠]/u,
  /^['\t\r\n]/,
  // A number, a date or a time: 007, 1e5, 3-4, 12:30, $5.
  /^(?=\D*\d)[\d\s.,:/%$()e+-]+$/i,
  /^\s*(true|false)\s*$/i,
];

/** The library's `escape_formulas` looks only at the first character, and leaves what would become a number. */
function keepAsText(value: string): string {
  const text = value.replace(/[^\P{Cc}\t\r\n]/gu, "\ufffd");
  return NOT_TEXT.some((pattern) => pattern.test(text)) ? `'${text}` : text;
}

/** RFC 4180. Without the byte order mark, Excel reads the file in the system's own code page. */
export async function* csv(trials: AsyncIterable<Loaded>): AsyncGenerator<string> {
  yield stringify([Object.keys(FIELDS)], { bom: true, record_delimiter: "windows" });
  const cast = { string: keepAsText, boolean: String };
  for await (const loaded of trials) {
    const rows = loaded.attempts.map((attempt) => Object.values(describeAttempt(loaded, attempt)));
    yield stringify(rows, { record_delimiter: "windows", quoted_string: true, cast });
  }
}
