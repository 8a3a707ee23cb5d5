import { join } from "node:path";
import { sizeOfFile } from "../../comfy/picture-file.ts";
import { MAX_SIDE } from "../../comfy/png.ts";
import { isSoundFile } from "../../comfy/sound-file.ts";
import { measureVideo } from "../../comfy/video-file.ts";
import { MAX_TURNS } from "../../record/schema.ts";
import { decodeText, type Entry, type FolderReader, fileError } from "./entries.ts";
import { MAX_GRAPH_FILE_BYTES } from "./graph-file.ts";

const MAX_TEXT_BYTES = 100_000;
const MAX_PICTURE_BYTES = 20_000_000;
/** What ComfyUI takes in one upload by default. */
const MAX_UPLOAD_BYTES = 100_000_000;
/** In files/, and in each right/ or wrong/. */
const MAX_FILES = 32;
const MAX_FILE_NAME = 100;
/** The kinds of file that go to the server's input folder. All others are texts. */
const MEDIA = [
  { ending: /\.(png|jpe?g|webp)$/i, formats: "PNG, JPEG or WebP", maxBytes: MAX_PICTURE_BYTES, measure: sizeOfFile },
  {
    ending: /\.(mp4|m4v|mov|webm|mkv)$/i,
    formats: "MP4, MOV, WebM or MKV video",
    maxBytes: MAX_UPLOAD_BYTES,
    measure: measureVideo,
  },
  {
    ending: /\.(wav|flac|mp3)$/i,
    formats: "WAV, FLAC or MP3",
    maxBytes: MAX_UPLOAD_BYTES,
    measure: (bytes: Uint8Array) => isSoundFile(bytes) && { width: 0, height: 0 },
  },
];
const OF_A_TURN = /^(?:(task)(?:-(\d+))?\.md|(solution)(?:-(\d+))?\.json|(right|wrong)(?:-(\d+))?)$/i;
/** A name that is meant to be one of those: passed over, it would silently lose a turn. */
const MISNAMED = /^(task|solution)[ _-]?\(?\d*\)?(\.(md|json|txt|markdown))+$/i;

export interface TextFile {
  name: string;
  path: string;
  text: string;
}

export interface TurnFiles {
  message: TextFile;
  solution?: TextFile;
  right: TextFile[];
  wrong: TextFile[];
}

/** All that a task's folder holds, as it is written. */
export interface TaskFiles {
  folder: string;
  turns: TurnFiles[];
  settings?: TextFile;
  texts: TextFile[];
  /** And videos and sounds. */
  pictures: { name: string; bytes: Buffer }[];
}

export function turnSuffix(turn: number): string {
  return turn === 0 ? "" : `-${turn + 1}`;
}

function readText(reader: FolderReader, entry: Entry, maxBytes = MAX_TEXT_BYTES): TextFile {
  return { name: entry.name, path: entry.path, text: decodeText(reader.read(entry, maxBytes), entry.path) };
}

function filesIn(reader: FolderReader, folder: Entry | undefined): Entry[] {
  if (!folder) return [];
  if (!folder.isFolder) throw fileError(folder.path, "must be a folder.");
  const entries = reader.list(folder.path);
  if (entries.length > MAX_FILES)
    throw fileError(folder.path, `holds ${entries.length} files, and the limit is ${MAX_FILES}.`);
  return entries;
}

export function isMediaFile(name: string): boolean {
  return MEDIA.some(({ ending }) => ending.test(name));
}

function readMediaFile(reader: FolderReader, entry: Entry): TaskFiles["pictures"][0] {
  const { name, path } = entry;
  if (name.length > MAX_FILE_NAME || /[\p{Cc}"\\]/u.test(name))
    throw fileError(path, `needs a name of at most ${MAX_FILE_NAME} characters, with no quotes or backslashes.`);
  const { formats, maxBytes, measure } = MEDIA.find(({ ending }) => ending.test(name)) as (typeof MEDIA)[0];
  const bytes = reader.read(entry, maxBytes);
  const size = measure(bytes);
  if (!size) {
    const isPointer = bytes.toString("latin1", 0, 40).includes("git-lfs");
    const cure = isPointer ? "It is a Git LFS pointer: run `git lfs pull`" : "Save it again as one";
    throw fileError(path, `is no ${formats}. ${cure}.`);
  }
  if (Math.max(size.width, size.height) > MAX_SIDE)
    throw fileError(path, `is ${size.width} x ${size.height}, and the limit is ${MAX_SIDE} a side. Scale it down.`);
  return { name, bytes };
}

/** A task's entries by "task", "solution", "right" or "wrong", and the turn from 0. */
function byTurn(entries: Entry[]): Map<string, Entry>[] {
  const turns: Map<string, Entry>[] = [new Map()];
  for (const entry of entries) {
    const [kind, number = "1"] = (entry.name.match(OF_A_TURN) ?? []).slice(1).filter(Boolean);
    if (!kind && MISNAMED.test(entry.name) && entry.name.toLowerCase() !== "task.json")
      throw fileError(
        entry.path,
        "is misnamed. Turns are task.md and solution.json, then task-2.md and solution-2.json.",
      );
    if (!kind) continue;
    const turn = Number(number) - 1;
    if (turn < 0 || turn >= MAX_TURNS) throw fileError(entry.path, `must be of a turn from 1 to ${MAX_TURNS}.`);
    while (turns.length <= turn) turns.push(new Map());
    const twin = turns[turn]?.get(kind.toLowerCase());
    if (twin) throw fileError(entry.path, `and ${twin.name} are of the same turn. Remove one.`);
    turns[turn]?.set(kind.toLowerCase(), entry);
  }
  return turns;
}

export function readTaskFiles(reader: FolderReader, folder: string): TaskFiles {
  const entries = reader.list(folder);
  const called = (name: string): Entry | undefined => entries.find((entry) => entry.name.toLowerCase() === name);
  const readGraph = (entry: Entry): TextFile => readText(reader, entry, MAX_GRAPH_FILE_BYTES);
  const graphsIn = (entry: Entry | undefined): TextFile[] =>
    filesIn(reader, entry)
      .filter(({ name, isFolder }) => isFolder || /\.json$/i.test(name))
      .map(readGraph);

  const turns = byTurn(entries).map((found, turn): TurnFiles => {
    const [message, solution] = [found.get("task"), found.get("solution")];
    if (!message)
      throw fileError(join(folder, `task${turnSuffix(turn)}.md`), "is missing. Write the user's message in it.");
    return {
      message: readText(reader, message),
      solution: solution && readGraph(solution),
      right: graphsIn(found.get("right")),
      wrong: graphsIn(found.get("wrong")),
    };
  });
  const settings = called("task.json");
  const files = filesIn(reader, called("files"));
  return {
    folder,
    turns,
    settings: settings && readText(reader, settings),
    texts: files
      .filter(({ name }) => !isMediaFile(name))
      .map((entry) => (/\.json$/i.test(entry.name) ? readGraph(entry) : readText(reader, entry))),
    pictures: files.filter(({ name }) => isMediaFile(name)).map((entry) => readMediaFile(reader, entry)),
  };
}
