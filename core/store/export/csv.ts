import { FIELDS, type Fields, fieldsOf, type Loaded } from "./attempts.ts";

/** Without it, Excel reads the file in the system's own code page. */
const BYTE_ORDER_MARK = "\ufeff";

/** What a spreadsheet would not leave as text. A text's own apostrophe gets one too, so that one can always be taken off. */
const NOT_TEXT = [
  /^[\s\p{Cf}]*[=+\-@＝＋－＠]/u,
  /^['\t\r\n]/,
  // A number, a date or a time: 007, 1e5, 3-4, 12:30, $5.
  /^(?=\D*\d)[\d\s.,:/%$()e+-]+$/i,
  /^\s*(true|false)\s*$/i,
];

function cellOf(value: Fields[keyof Fields]): string {
  if (typeof value !== "string") return String(value ?? "");
  const text = value.replace(/[^\P{Cc}\t\r\n]/gu, "\ufffd");
  const guard = NOT_TEXT.some((pattern) => pattern.test(text)) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

/** RFC 4180. */
export async function* csv(trials: AsyncIterable<Loaded>): AsyncGenerator<string> {
  yield `${BYTE_ORDER_MARK}${FIELDS.join(",")}\r\n`;
  for await (const loaded of trials) {
    for (const attempt of loaded.attempts) {
      const fields = fieldsOf(loaded, attempt);
      yield `${FIELDS.map((name) => cellOf(fields[name])).join(",")}\r\n`;
    }
  }
}
