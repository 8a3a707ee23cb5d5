import { readableClasses } from "../../comfy/classes.ts";
import { FileNames } from "../../comfy/client.ts";
import { slotsOf } from "../../comfy/inputs.ts";
import { filesInFolder } from "../../comfy/model-folders.ts";
import { mayRun } from "../../comfy/nodes/table.ts";
import type { Services } from "../../comfy/witness/witness.ts";
import { sameNameAs } from "../../tasks/answer.ts";
import { LISTINGS, type TaskSpec } from "../../tasks/task-spec.ts";

/** The files in one of the server's model folders. */
export async function modelsIn({ comfy }: Pick<Services, "comfy">, folder: string): Promise<string[]> {
  return (await filesInFolder(comfy, folder)) ?? [];
}

export async function modelFolders({ comfy }: Pick<Services, "comfy">): Promise<string[]> {
  // That one holds code, and its listing walks every file of every pack.
  return (await comfy.get("/models", FileNames)).filter((folder) => folder !== "custom_nodes");
}

/** Where an attempt could find the thing that a task holds to be missing, if it could. */
export async function whereInstalled(
  services: Services,
  name: string,
  { pictures = {} }: TaskSpec,
): Promise<string | undefined> {
  const { classOf, allowNodes = [] } = services;
  const holds = (names: string[]): boolean => names.some(sameNameAs(name));
  if (holds(Object.keys(pictures))) return LISTINGS.inputs;
  if (mayRun(name, allowNodes) && (await readableClasses([name], classOf)).size > 0) return LISTINGS.nodes;
  const sampler = await classOf("KSampler");
  if (sampler && holds(slotsOf(sampler).flatMap(({ choices = [] }) => choices.map(String)))) return LISTINGS.samplers;
  for (const folder of await modelFolders(services)) if (holds(await modelsIn(services, folder))) return folder;
  return undefined;
}
