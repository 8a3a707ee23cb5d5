import { lstatSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { messageOf } from "../../record/errors.ts";
import { SetupError } from "../../system/errors.ts";
import { decodeUserText } from "../../system/user-text.ts";

/** What operating systems and archivers leave in a folder, beside dotfiles. */
const LITTER = /^(\.|__MACOSX$|thumbs\.db$|desktop\.ini$|Icon\r$)|:Zone\.Identifier$/i;
const MAX_ENTRIES = 1_000;
const MAX_SUITE_BYTES = 200_000_000;

export interface Entry {
  /** Composed, as it is typed: macOS may store an accent apart from its letter. */
  name: string;
  path: string;
  isFolder: boolean;
  bytes: number;
}

export function fileError(path: string, problem: string): SetupError {
  return new SetupError(`${path} ${problem}`);
}

/** Runs a step of reading a file, and names the file in what it throws. */
export function namingFile<T>(path: string, read: () => T, advice = ""): T {
  try {
    return read();
  } catch (error) {
    throw fileError(path, `${messageOf(error).replace(/^it /, "")}${advice}.`);
  }
}

/** With one kind of line ending, so that a checkout on Windows has the same digest. */
export function decodeText(bytes: Buffer, path: string): string {
  const text = namingFile(
    path,
    () => decodeUserText(bytes),
    "; if it is a picture, as PNG, JPEG or WebP; if a video, as MP4 or WebM; if a sound, as WAV, FLAC or MP3",
  );
  return text.replace(/\r\n?/g, "\n");
}

/** Reads one suite's folder, within its limits, and nothing outside it. */
export class FolderReader {
  readonly #root: string;
  #bytes = 0;

  constructor(root: string) {
    this.#root = realpathSync(root);
  }

  #statOf(path: string): Stats {
    const own = lstatSync(path);
    if (!own.isSymbolicLink()) return own;
    let way = "..";
    try {
      way = relative(this.#root, realpathSync(path));
    } catch {}
    // Neither ".." nor the like of .env and .git, which are no part of a suite.
    if (way.split(sep).some((part) => part.startsWith(".")) || isAbsolute(way))
      throw fileError(
        path,
        "is a link that does not lead to something in the suite's folder. Put a copy in its place.",
      );
    return statSync(path);
  }

  list(folder: string): Entry[] {
    const names = readdirSync(folder).filter((name) => !LITTER.test(name));
    if (names.length > MAX_ENTRIES)
      throw fileError(folder, `holds more than ${MAX_ENTRIES} entries, so it is no suite.`);
    const seen = new Map<string, string>();
    const entries = names.map((stored) => {
      const [name, path] = [stored.normalize(), join(folder, stored)];
      const twin = seen.get(name.toLowerCase());
      if (twin) throw fileError(path, `and ${twin} are one name on Windows and macOS. Rename one.`);
      seen.set(name.toLowerCase(), name);
      const stats = this.#statOf(path);
      if (!stats.isFile() && !stats.isDirectory()) throw fileError(path, "is neither a file nor a folder. Remove it.");
      return { name, path, isFolder: stats.isDirectory(), bytes: stats.size };
    });
    return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  read({ path, isFolder, bytes }: Entry, maxBytes: number): Buffer {
    if (isFolder) throw fileError(path, "is a folder, where a file belongs. Move what it holds one level up.");
    if (bytes > maxBytes)
      throw fileError(path, `takes ${bytes} bytes, and the limit is ${maxBytes}. Use a smaller file.`);
    this.#bytes += bytes;
    if (this.#bytes > MAX_SUITE_BYTES)
      throw fileError(path, `takes the suite past its limit of ${MAX_SUITE_BYTES} bytes. Split the suite.`);
    return readFileSync(path);
  }
}
