import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Witness } from "../../core/comfy/witness/witness.ts";
import { execute } from "../../core/episode/tool-calls.ts";
import type { RunContext } from "../../core/players/context.ts";
import { isOffered } from "../../core/record/profile.ts";
import type { Call, Evidence } from "../../core/record/schema.ts";
import { cut } from "../../core/record/text.ts";
import type { Progress } from "../../core/run/schedule.ts";
import { withWitness } from "../../core/run/target.ts";
import { Outage, ToolServerFailure } from "../../core/system/errors.ts";
import { quoted, toolServerLines } from "../../core/system/log.ts";
import { hasSize, outputsOf, samplersWith } from "../../core/tasks/renders.ts";
import type { Capability } from "../../core/tasks/suite.ts";
import { canOraclePlay, ROUTER, type Surface } from "../../core/tools/surface.ts";
import { inFolder } from "../../core/tools/workspace/folder.ts";
import { fillArguments, GRAPH_FILE, PICTURE, planTrials, RENDERING, type Trial, trialValues } from "./trials.ts";

/** Those whose tools only ask. */
const ASKING: Capability[] = ["stats", "models", "queue"];
/** A tool may answer first, and submit its job a moment later. */
const LATE_JOB_MS = 1_000;
const MAX_RESULT_SHOWN = 400;
const ADDRESS_ADVICE = "Check that it uses the address that the profile gives as {comfyui}.";

/** What is wrong with call number `index`, going by what the witness saw. */
function findFault({ renders, args }: Trial, { ok }: Call, index: number, evidence: Evidence): string | undefined {
  const jobs = evidence.jobs.filter(({ call }) => call === index);
  if (evidence.refusals.some(({ call }) => call === index) && jobs.length === 0) return "ComfyUI refused its graph.";
  if (renders ? jobs.length === 0 : !evidence.served.includes(index)) {
    const advice = ok ? ADDRESS_ADVICE : `${ADDRESS_ADVICE} If the arguments are at fault, give others in "tryWith".`;
    return `the witness accepted no ${renders ? "job" : "request"} from it. ${advice}`;
  }
  if (jobs.some(({ status }) => status !== "success")) return "its job failed in ComfyUI.";
  if (!ok) return "it reached ComfyUI, and then reported a failure.";
  if (!renders) return undefined;
  const [output] = jobs.flatMap(outputsOf).filter((one) => samplersWith(PICTURE.prompt)(one).length > 0);
  if (!output) return `its job saved no picture of "${PICTURE.prompt}".`;
  const isResized = args?.width === PICTURE.width && args.height === PICTURE.height && !hasSize(output.image, PICTURE);
  return isResized ? `its picture is ${output.image.width} x ${output.image.height}.` : undefined;
}

/** Makes the calls in one session of the server. True if each did its work through the witness. */
async function runTrials(context: RunContext, witness: Witness, trials: Trial[], progress: Progress): Promise<boolean> {
  const { surface, checkpoint } = context;
  const values = trialValues(checkpoint);
  const calls: Call[] = [];
  const stderr = await inFolder({ [GRAPH_FILE]: values["{graphText}"] }, async (folder) => {
    const session = await surface.open({ url: witness.url, registryUrl: witness.registryUrl, checkpoint, folder });
    try {
      for (const [index, { tool, args: given = {}, renders }] of trials.entries()) {
        const filled = fillArguments(given, values);
        const [name, args] = surface.catalog === null ? [tool, filled] : [ROUTER.call, { name: tool, args: filled }];
        const request = { id: `call_${index}`, name, args, raw: JSON.stringify(args), repairs: [] };
        const writes = witness.toolWrites();
        const call = await execute(context, witness, session, request, index);
        if (renders && call.ok && witness.toolWrites() === writes) await sleep(LATE_JOB_MS);
        await witness.settle(context.signal);
        calls.push(call);
      }
      return session.stderr?.();
    } finally {
      await session.close();
    }
  });
  const evidence = await witness.close();
  if (evidence.refusedRoutes) progress.say(`note: the witness does not serve ${evidence.refusedRoutes.join(", ")}.`);
  let works = true;
  for (const [index, trial] of trials.entries()) {
    const call = calls[index] as Call;
    const fault = findFault(trial, call, index, evidence);
    const deed = trial.renders ? "renders a picture" : "reaches ComfyUI";
    if (fault) {
      const exchange = `It was called with ${JSON.stringify(trial.args)}, and said: ${cut(call.text, MAX_RESULT_SHOWN)}`;
      progress.warn(`${trial.pattern} does not work: ${fault} ${exchange}`);
      works = false;
    } else progress.say(`ok: ${trial.pattern} ${deed} through the witness.`);
  }
  if (!works) for (const line of toolServerLines(stderr)) progress.say(line);
  return works;
}

/** Names the tools that cannot be tried. False if that leaves a way to render, or the whole server, untried. */
function checkCoverage(surface: Surface, trials: Trial[], progress: Progress): boolean {
  const untried = trials.filter(({ args }) => !args);
  for (const { pattern, renders } of untried) {
    const value = renders ? '"{graph}" or "{prompt}"' : "VALUE";
    progress.say(`note: ${pattern} is not tried. Its profile needs "tryWith": {"${pattern}": {"ARGUMENT": ${value}}}.`);
  }
  if (canOraclePlay(surface)) return true;
  const unproven = RENDERING.filter((capability) => {
    const patterns = surface.server?.capabilities[capability] ?? [];
    return patterns.length > 0 && patterns.every((pattern) => untried.some((trial) => trial.pattern === pattern));
  });
  if (unproven.length === 0 && untried.length < trials.length) return true;
  const which = unproven.length > 0 ? unproven.join(" or ") : [...ASKING, ...RENDERING].join(", ");
  progress.warn(`No tool for ${which} could be tried. Name one in "capabilities", and its arguments in "tryWith".`);
  return false;
}

/** What an MCP server's author needs to know before a model plays. True if nothing is wrong. */
export async function checkServer(context: RunContext, progress: Progress): Promise<boolean> {
  const { surface, suite, withheld } = context;
  if (!surface.server) return true;
  for (const problem of surface.server.problems) progress.warn(problem);
  for (const { id, needs } of suite.scenarios) {
    if (!isOffered(surface.info.profile, id) && !withheld.has(id))
      progress.say(`note: ${id} is not offered: it needs ${needs.join(" and ")}.`);
  }
  // Where the oracle can play, it does the rendering.
  const trials = planTrials(surface, canOraclePlay(surface) ? ASKING : [...ASKING, ...RENDERING]);
  const isCovered = checkCoverage(surface, trials, progress);
  const possible = trials.filter(({ args }) => args);
  const works = await withWitness(context, randomUUID(), (witness) =>
    runTrials(context, witness, possible, progress),
  ).catch((error) => {
    if (!(error instanceof Outage)) throw error;
    progress.warn(`A trial call failed: ${quoted(error.message)}`);
    if (error instanceof ToolServerFailure) for (const line of toolServerLines(error.stderr)) progress.say(line);
    return false;
  });
  return works && isCovered && surface.server.problems.length === 0;
}
