import { tmpdir } from "node:os";
import { getInput, getState } from "@actions/core";
import { cancelLeftovers } from "../core/comfy/cancel.ts";
import { createClient } from "../core/comfy/client.ts";
import { resolveSettings } from "../core/run/resume.ts";
import { choiceOf } from "../core/run/typed.ts";
import { withDiskCause } from "../core/system/disk.ts";
import { NoToolServer } from "../core/system/errors.ts";
import { startLog } from "../core/system/log.ts";
import * as arena from "./arena.ts";
import * as community from "./community.ts";
import { readInputs, readSharedSuites } from "./inputs.ts";
import { fail, sayStderr, warn } from "./log.ts";
import { describeFailure } from "./privacy.ts";

const STEPS = {
  run: arena.run,
  doctor: arena.doctor,
  submit: arena.submit,
  merge: arena.merge,
  "smoke-panel": arena.smokePanel,
  "community-check": community.check,
  "community-comment": community.comment,
  "community-publish": community.publish,
};

export async function main(): Promise<void> {
  startLog(process.env);
  try {
    const inputs = readInputs();
    const modes = Object.keys(STEPS) as (keyof typeof STEPS)[];
    await STEPS[choiceOf(getInput("mode") || "run", "mode", modes)](inputs);
  } catch (error) {
    if (error instanceof NoToolServer) sayStderr(error.stderr);
    // The outputs, the state and the summary are files in the runner's temporary folder.
    fail(describeFailure(withDiskCause(error, process.env.RUNNER_TEMP || tmpdir()), readSharedSuites()));
  }
}

/** Runs after the job, however it ended: a cancelled step may have been killed before it could cancel its renders. */
export async function post(): Promise<void> {
  try {
    const { typed, env } = readInputs();
    const { comfyui } = await resolveSettings(typed, env);
    if (comfyui !== "sandbox") await cancelLeftovers(createClient(comfyui), JSON.parse(getState("tags")));
  } catch (error) {
    warn(`Could not look for leftover jobs in ComfyUI: ${describeFailure(error, readSharedSuites())}`);
  }
}
