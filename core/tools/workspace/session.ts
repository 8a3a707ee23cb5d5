import { stat } from "node:fs/promises";
import { isObject, tryJson } from "../../record/json.ts";
import { MAX_CHECKPOINTS_IN_FILES } from "../../record/schema.ts";
import { escapeRegExp } from "../../record/text.ts";
import { hasCode } from "../../system/errors.ts";
import { readUserText } from "../../system/user-text.ts";
import { ToolFailure } from "../builtin/action.ts";
import { type Args, ROUTER, type ToolResult, type ToolSession } from "../surface.ts";
import { pathInside } from "./folder.ts";
import { MAX_WRITTEN_BYTES, outside, type WorkspaceFunction } from "./functions.ts";

interface Workspace {
  folder: string;
  functions: WorkspaceFunction[];
  /** `name`, or `name.inner` for one inside an object. */
  pathArguments: string[];
  routed: boolean;
}

/** `value`, with what lies at `keys` in it replaced by `place`'s answer. */
async function confine(value: unknown, keys: string[], place: (given: unknown) => Promise<string>): Promise<unknown> {
  if (value === null || value === "") return value;
  // Some servers decode a list or an object that comes as text, so it is checked as what it would become.
  const decoded = typeof value === "string" && /^\s*[[{]/.test(value) ? (tryJson(value) ?? value) : value;
  if (Array.isArray(decoded)) return Promise.all(decoded.map((item) => confine(item, keys, place)));
  const [key, ...rest] = keys;
  if (key === undefined) return place(decoded);
  if (!isObject(decoded) || !Object.hasOwn(decoded, key)) return value;
  return { ...decoded, [key]: await confine(decoded[key], rest, place) };
}

/** A tool may refuse a graph before the witness sees it, and then nothing else shows which checkpoint that named. */
async function findCheckpointNames(paths: string[]): Promise<string[]> {
  const names = new Set<string>();
  for (const path of new Set(paths)) {
    const about = await stat(path).catch(() => undefined);
    const text = about?.isFile() ? await readUserText(path, MAX_WRITTEN_BYTES).catch(() => "") : "";
    for (const [, name = ""] of text.matchAll(/"([^"\n]{1,64}\.(?:safetensors|ckpt))"/g)) names.add(name);
  }
  return [...names].slice(0, MAX_CHECKPOINTS_IN_FILES);
}

/** A server's session with the workspace's functions beside its tools. */
export function withWorkspace(
  server: ToolSession,
  { folder, functions, pathArguments, routed }: Workspace,
): ToolSession {
  // The model never learns where the folder is: it differs in every attempt, and is the owner's business.
  const inText = new RegExp(`${folder.split(/[\\/]/).map(escapeRegExp).join("[\\\\/]{1,2}")}([\\\\/]{1,2})?`, "g");
  const relativeIn = (text: string): string => text.replace(inText, (_all, slash) => (slash ? "" : "."));

  const callServer = async (name: string, args: Args): Promise<ToolResult> => {
    const within = routed && name === ROUTER.call ? ["args"] : [];
    const paths: string[] = [];
    let confined: unknown = args;
    for (const argument of pathArguments) {
      confined = await confine(confined, [...within, ...argument.split(".")], async (given) => {
        const path = typeof given === "string" && (await pathInside(folder, given));
        if (!path) throw new ToolFailure(outside(argument));
        paths.push(path);
        return path;
      });
    }
    const checkpointsInFiles = await findCheckpointNames(paths);
    const { ok, text } = await server.call(name, confined as Args);
    return { ok, text: relativeIn(text), ...(checkpointsInFiles.length > 0 && { checkpointsInFiles }) };
  };

  return {
    stderr: server.stderr,
    close: server.close,
    async call(name, args) {
      try {
        const own = functions.find((fn) => fn.name === name);
        return own ? { ok: true, text: await own.run(args, folder) } : await callServer(name, args);
      } catch (error) {
        const isBadPath = hasCode(error, "EISDIR", "ENOTDIR", "EEXIST", "ENOENT", "ENAMETOOLONG", "EINVAL", "EILSEQ");
        if (!(error instanceof ToolFailure) && !isBadPath) throw error;
        return { ok: false, text: relativeIn((error as Error).message) };
      }
    },
  };
}
