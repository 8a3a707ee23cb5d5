import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { embeddedJson } from "../../comfy/embedded.ts";
import { sizeOfFile } from "../../comfy/picture-file.ts";
import { messageOf } from "../../record/errors.ts";
import type { ToolSpec } from "../../record/schema.ts";
import { relativePath } from "../../system/paths.ts";
import { decodeUserText } from "../../system/user-text.ts";
import { ToolFailure } from "../builtin/action.ts";
import { type Args, MAX_RESULT_CHARS } from "../surface.ts";
import { pathInside } from "./folder.ts";

// Every word of a function's spec is tool text: a change to it starts a new cohort.

export const MAX_WRITTEN_BYTES = 2_000_000;
const MAX_READ_BYTES = 50_000_000;
const MAX_LISTED = 200;
/** What is left of a result, beside the line that says where to read on. */
const PAGE = MAX_RESULT_CHARS - 200;

export interface WorkspaceFunction extends ToolSpec {
  run(args: Args, folder: string): Promise<string>;
}

export function outside(argument: string): string {
  return `Refused: ${argument} must be a path inside the workspace, such as "workflow.json".`;
}

async function resolvePathArgument({ path }: Args, folder: string): Promise<string> {
  const inside = typeof path === "string" && path !== "" && (await pathInside(folder, path));
  if (!inside) throw new ToolFailure(outside("path"));
  return inside;
}

async function list(folder: string): Promise<string> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  const describe = async (path: string): Promise<object> => ({
    path: relativePath(folder, path),
    bytes: (await stat(path)).size,
  });
  return JSON.stringify({ files: await Promise.all(paths.sort().slice(0, MAX_LISTED).map(describe)) });
}

async function write(args: Args, folder: string): Promise<string> {
  const path = await resolvePathArgument(args, folder);
  if (args.content == null) throw new ToolFailure("content is missing. Give the file's whole text.");
  // A graph often comes as an object, and not as its text.
  const content = typeof args.content === "string" ? args.content : JSON.stringify(args.content);
  const bytes = Buffer.byteLength(content);
  if (bytes > MAX_WRITTEN_BYTES) throw new ToolFailure(`A file may have at most ${MAX_WRITTEN_BYTES} bytes.`);
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, content);
  return JSON.stringify({ path: args.path, bytes });
}

function showText(bytes: Buffer): string {
  try {
    return decodeUserText(bytes);
  } catch (error) {
    throw new ToolFailure(`The file cannot be read, since ${messageOf(error)}.`);
  }
}

function showFile(bytes: Buffer): string {
  const size = sizeOfFile(bytes);
  if (!size) return showText(bytes);
  const workflow = embeddedJson(bytes, "prompt");
  return JSON.stringify({
    ...size,
    workflow,
    workflow_in_editor_format: workflow ? undefined : embeddedJson(bytes, "workflow"),
  });
}

async function read(args: Args, folder: string): Promise<string> {
  const path = await resolvePathArgument(args, folder);
  const about = await stat(path).catch(() => undefined);
  if (!about?.isFile()) throw new ToolFailure(`There is no such file. The workspace has: ${await list(folder)}`);
  if (about.size > MAX_READ_BYTES) throw new ToolFailure(`Only a file of at most ${MAX_READ_BYTES} bytes can be read.`);
  const text = showFile(await readFile(path));
  const start = Math.max(0, Math.floor(Number(args.offset)) || 0);
  const end = start + PAGE;
  return text.slice(start, end) + (end < text.length ? `\n[The file goes on. Read from offset ${end}.]` : "");
}

const PATH = { type: "string", description: "Relative to the workspace, such as workflow.json." };

const FUNCTIONS: WorkspaceFunction[] = [
  {
    name: "write_file",
    description:
      "Write a text file in your workspace, the one folder that you and the other tools share. Wherever a tool takes " +
      "a path, give one relative to the workspace.",
    parameters: {
      type: "object",
      properties: { path: PATH, content: { type: "string", description: "The file's whole text." } },
      required: ["path", "content"],
    },
    run: write,
  },
  {
    name: "read_file",
    description:
      "Read a file in your workspace. For a picture, it gives the size, and any workflow that the file holds.",
    parameters: {
      type: "object",
      properties: {
        path: PATH,
        offset: { type: "integer", description: "The character to start at, in a long file." },
      },
      required: ["path"],
    },
    run: read,
  },
  {
    name: "list_files",
    description: "List the files in your workspace. It starts with a copy of the task's files, if there are any.",
    parameters: { type: "object", properties: {} },
    run: (_args, folder) => list(folder),
  },
];

/** The workspace's functions, under names that none of the server's tools has `taken`. */
export function workspaceFunctions(taken: string[]): WorkspaceFunction[] {
  const prefix = FUNCTIONS.some(({ name }) => taken.includes(name)) ? "workspace_" : "";
  return FUNCTIONS.map((fn) => ({ ...fn, name: prefix + fn.name }));
}
