import { isObject, tryJson } from "../../record/json.ts";
import { escapeRegExp } from "../../record/text.ts";
import { hasCode } from "../../system/errors.ts";
import { ToolFailure } from "../builtin/action.ts";
import { ROUTER, type ToolSession } from "../surface.ts";
import { pathInside } from "./folder.ts";
import { outside, type WorkspaceFunction } from "./functions.ts";

type Args = Record<string, unknown>;

export interface Workspace {
  folder: string;
  functions: WorkspaceFunction[];
  /** `name`, or `name.inner` for one inside an object. */
  pathArguments: string[];
  routed: boolean;
}

/** `value`, with what lies at `keys` in it made an absolute path inside `folder`. */
async function confine(value: unknown, keys: string[], folder: string, argument: string): Promise<unknown> {
  if (value === null || value === "") return value;
  // Some servers decode a list or an object that comes as text, so it is checked as what it would become.
  const decoded = typeof value === "string" && /^\s*[[{]/.test(value) ? (tryJson(value) ?? value) : value;
  if (Array.isArray(decoded)) return Promise.all(decoded.map((item) => confine(item, keys, folder, argument)));
  const [key, ...rest] = keys;
  if (key === undefined) {
    const path = typeof decoded === "string" && (await pathInside(folder, decoded));
    if (!path) throw new ToolFailure(outside(argument));
    return path;
  }
  if (!isObject(decoded) || !Object.hasOwn(decoded, key)) return value;
  return { ...decoded, [key]: await confine(decoded[key], rest, folder, argument) };
}

/** A server's session with the workspace's functions beside its tools. */
export function withWorkspace(
  server: ToolSession,
  { folder, functions, pathArguments, routed }: Workspace,
): ToolSession {
  // The model never learns where the folder is: it differs in every attempt, and is the owner's business.
  const inText = new RegExp(`${folder.split(/[\\/]/).map(escapeRegExp).join("[\\\\/]{1,2}")}([\\\\/]{1,2})?`, "g");
  const relativeIn = (text: string): string => text.replace(inText, (_all, slash) => (slash ? "" : "."));

  const confined = async (name: string, args: Args): Promise<Args> => {
    const within = routed && name === ROUTER.call ? ["args"] : [];
    let result: unknown = args;
    for (const argument of pathArguments)
      result = await confine(result, [...within, ...argument.split(".")], folder, argument);
    return result as Args;
  };

  return {
    stderr: server.stderr,
    close: server.close,
    async call(name, args) {
      try {
        const own = functions.find((fn) => fn.name === name);
        if (own) return { ok: true, text: await own.run(args, folder) };
        const { ok, text } = await server.call(name, await confined(name, args));
        return { ok, text: relativeIn(text) };
      } catch (error) {
        const isBadPath = hasCode(error, "EISDIR", "ENOTDIR", "EEXIST", "ENOENT", "ENAMETOOLONG", "EINVAL", "EILSEQ");
        if (!(error instanceof ToolFailure) && !isBadPath) throw error;
        return { ok: false, text: relativeIn((error as Error).message) };
      }
    },
  };
}
