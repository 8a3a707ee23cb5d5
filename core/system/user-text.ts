import { createReadStream } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { getNodeValue, type JSONPath, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import { RecordError } from "../record/errors.ts";
import { MAX_NESTING } from "../record/json.ts";

// Files as people save them. Each error is a RecordError that calls the file "it", for the caller to name.

/** By byte order mark. Windows PowerShell writes the first. */
const ENCODINGS: Record<string, string> = { fffe: "UTF-16LE", feff: "UTF-16BE" };

/** Text in UTF-8, or in UTF-16 with a byte order mark, less that mark. */
export function decodeUserText(bytes: Buffer): string {
  const encoding = ENCODINGS[bytes.toString("hex", 0, 2)] ?? "UTF-8";
  const refuse = (cause: string): never => {
    throw new RecordError("malformed", `it is not text in ${encoding}: ${cause}. Save it as UTF-8`);
  };
  let text: string;
  try {
    text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return refuse("it has another encoding, such as Windows-1252, or is cut short or binary");
  }
  return text.includes("\0") ? refuse("it has zero bytes, so it is binary, or UTF-16 with no byte order mark") : text;
}

/** A file's bytes. One past `maxBytes` is refused unread, and a pipe, which tells no size, once it has passed them. */
export async function readWithin(path: string, maxBytes: number): Promise<Buffer> {
  const about = await stat(path);
  if (about.size <= maxBytes) {
    const bytes = await (about.isFile() ? readFile(path) : buffer(createReadStream(path, { end: maxBytes })));
    if (bytes.length <= maxBytes) return bytes;
  }
  throw new RecordError("too_large", `it is larger than ${maxBytes} bytes`);
}

export async function readUserText(path: string, maxBytes: number): Promise<string> {
  return decodeUserText(await readWithin(path, maxBytes));
}

function checkDepth(path: JSONPath): void {
  if (path.length >= MAX_NESTING) throw new RecordError("malformed", `it nests deeper than ${MAX_NESTING} levels`);
}

/** JSON that may have comments and trailing commas. */
export function parseHandWrittenJson(text: string): unknown {
  // The parser recurses, and would go on past an error, so this first pass stops at either.
  visit(
    text,
    {
      onArrayBegin: (_offset, _length, _line, _column, getPath) => checkDepth(getPath()),
      onObjectBegin: (_offset, _length, _line, _column, getPath) => checkDepth(getPath()),
      onError(code, _offset, _length, line) {
        throw new RecordError("malformed", `it is not JSON (${printParseErrorCode(code)} on line ${line + 1})`);
      },
    },
    { allowTrailingComma: true },
  );
  // The library's `parse` would take a key "__proto__" for the prototype. Its tree's objects have none.
  const tree = parseTree(text, [], { allowTrailingComma: true });
  return tree && structuredClone(getNodeValue(tree));
}
