import pLimit from "p-limit";
import { z } from "zod";
import { Outage } from "../system/errors.ts";
import { BadStatus, type Client, isUnwritable, NodeClass } from "./client.ts";
import { NoAnswer } from "./exchange.ts";

/** Looks up a node class; undefined if the server has none of that name. */
export type ClassLookup = (name: string) => Promise<NodeClass | undefined>;

/** The server is up, but cannot describe this one class. */
export class UnreadableClass extends Outage {}

export const MAX_CLASS_NAME = 100;

/** Whether a text can stand as a class's name in a URL. */
export function mayNameClass(name: string): boolean {
  return /[\p{L}\p{N}]/u.test(name) && !/\p{Surrogate}/u.test(name) && name.length <= MAX_CLASS_NAME;
}

const Described = z.record(z.string(), z.unknown());

async function askAbout(comfy: Client, name: string): Promise<NodeClass | undefined> {
  const found = await comfy.get(`/object_info/${encodeURIComponent(name)}`, Described);
  if (!Object.hasOwn(found, name)) return undefined;
  const nodeClass = NodeClass.safeParse(found[name]).data;
  if (!nodeClass) throw new Outage(`ComfyUI's description of ${name} is not that of a node class`);
  return nodeClass;
}

/**
 * Asks the server about each class once. The whole of /object_info is megabytes on a machine with custom nodes, and
 * one broken class breaks all of it.
 */
export function createClassLookup(comfy: Client): ClassLookup {
  const known = new Map<string, Promise<NodeClass | undefined>>();
  const ask = async (name: string): Promise<NodeClass | undefined> => {
    try {
      return await askAbout(comfy, name);
    } catch (error) {
      known.delete(name);
      // A request that was lost on the way says nothing of the class, which must not then seem to be absent.
      const wasLost = error instanceof NoAnswer || (error instanceof BadStatus && !isUnwritable(error));
      if (!(error instanceof Outage) || wasLost) throw error;
      // Every ComfyUI has this class: if it fails too, the fault is the server's.
      await askAbout(comfy, "KSampler");
      throw new UnreadableClass(error.message);
    }
  };
  return async (name) => {
    if (mayNameClass(name) && !known.has(name)) known.set(name, ask(name));
    return known.get(name);
  };
}

const LOOKUPS_AT_ONCE = 8;

/** Those of `names` that the server has and can describe, in their order. */
export async function readableClasses(names: string[], classOf: ClassLookup): Promise<Map<string, NodeClass>> {
  const skipUnreadable = (error: unknown): undefined => {
    if (!(error instanceof UnreadableClass)) throw error;
  };
  const limit = pLimit(LOOKUPS_AT_ONCE);
  // A server that has failed one lookup is not sent the rest.
  const found = await limit.map(names, (name) => classOf(name).catch(skipUnreadable)).finally(limit.clearQueue);
  return new Map(names.flatMap((name, index) => (found[index] ? [[name, found[index]]] : [])));
}

const Choices = z.union([
  z.tuple([z.array(z.string())], z.unknown()).transform(([choices]) => choices),
  z.tuple([z.literal("COMBO"), z.object({ options: z.array(z.string()) })]).transform(([, { options }]) => options),
]);

/** The choices of a combo input, in either of the two forms that ComfyUI uses. */
export function choicesOf(spec: unknown): string[] | undefined {
  return Choices.safeParse(spec).data;
}
