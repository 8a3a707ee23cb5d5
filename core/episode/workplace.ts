import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { openWitness, type Witness } from "../comfy/witness/witness.ts";
import { discardFolder, temporaryFolder } from "../system/child.ts";
import { Outage, ToolServerFailure } from "../system/errors.ts";
import type { Task } from "../tasks/suite.ts";
import type { ToolSession } from "../tools/surface.ts";
import type { EpisodeContext } from "./context.ts";
import type { Prepared } from "./references/prepare.ts";
import { setUpAttempt } from "./references/references.ts";

/** What one attempt works with, and shares with no other. */
export interface Workplace {
  trial: string;
  /** Of a picture task. */
  prepared: Prepared | undefined;
  witness: Witness;
  tools: ToolSession;
  /** Holds the task's files, where an agent program or a workspace needs them. The two share it. */
  folder: string | undefined;
  /** Ends all that the attempt started, and gives what the witness saw. */
  close: Witness["close"];
}

/** The outage to report. A tool server that falls over when the registry does has not been given a fair try. */
export function rootOutage(witness: Witness, outage: Outage): Outage {
  return witness.outages.comfy ?? ((outage instanceof ToolServerFailure && witness.outages.registry) || outage);
}

/** Throws an Outage, and leaves nothing behind, if the task cannot be set up. */
export async function openWorkplace(
  context: EpisodeContext,
  task: Task,
  ids: { trial: string; attempt: string },
): Promise<Workplace> {
  const { share, surface, checkpoint, services, redact, signal } = context;
  const prepared = await context.references.prepare(task, ids.trial);
  const setting = prepared && { ...(await setUpAttempt(prepared)), extraJobs: task.scenario.size };
  const witness = await openWitness(services, {
    ...ids,
    staging: task.staging,
    setting,
    jobBytes: share.jobBytes,
    redact,
  });
  let folder: string | undefined;
  let tools: ToolSession | undefined;

  const close: Workplace["close"] = async (options) => {
    await tools?.close().catch(() => {});
    const evidence = await witness.close(options);
    if (folder) await discardFolder(folder);
    return evidence;
  };

  try {
    if (surface.info.profile.agent || surface.info.profile.workspace) {
      folder = await temporaryFolder();
      for (const [name, text] of Object.entries(task.spec?.texts ?? {})) await writeFile(join(folder, name), text);
      for (const { name, bytes } of setting?.inputs ?? []) await writeFile(join(folder, name), bytes);
    }
    const { url, registryUrl } = witness;
    tools = await surface.open({
      url,
      registryUrl,
      checkpoint,
      folder,
      texts: task.spec?.texts,
      settle: () => witness.settle(signal),
    });
    return { trial: ids.trial, prepared, witness, tools, folder, close };
  } catch (error) {
    await close();
    throw error instanceof Outage ? rootOutage(witness, error) : error;
  }
}
