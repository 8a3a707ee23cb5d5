import { randomUUID } from "node:crypto";
import { win32 } from "node:path";
import { stopAtLogin } from "../../core/comfy/login.ts";
import type { Witness } from "../../core/comfy/witness/witness.ts";
import { connectModels } from "../../core/players/connect.ts";
import { mapStrings } from "../../core/record/json.ts";
import { shownMessage } from "../../core/record/redact.ts";
import type { Evidence } from "../../core/record/schema.ts";
import type { SmokeResult } from "../../core/record/smoke.ts";
import { cut } from "../../core/record/text.ts";
import type { Environment, Typed } from "../../core/run/options.ts";
import type { RunOptions } from "../../core/run/run.ts";
import { type BaseSettings, parseBaseSettings } from "../../core/run/settings.ts";
import { type ComfyTarget, withComfyTarget, withWitness } from "../../core/run/target.ts";
import { type Parse, whole } from "../../core/run/typed.ts";
import { rebuildReports } from "../../core/store/results/reports.ts";
import { keepSmoke } from "../../core/store/results/smoke.ts";
import type { Isolated } from "../../core/system/child.ts";
import { Outage, SetupError } from "../../core/system/errors.ts";
import { redactorFor } from "../../core/system/log.ts";
import { comfyuiMcpProfile } from "../../core/tools/comfyui-mcp.ts";
import { launchOf } from "../../core/tools/launch.ts";
import type { ServerProfile } from "../../core/tools/profile.ts";
import { dial, greet, nothingSeen, playTurn, type Seen } from "./bridge.ts";
import { bridgePort, PORTS_TAKEN, startOrchestrator } from "./orchestrator.ts";
import { openRelay } from "./relay.ts";

const START_TIMEOUT_MS = 60_000;
const MAX_SAID = 400;
/** The orchestrator polls the queue and the history by itself, but never lists checkpoints: that shows a real call. */
const PROMPT = "Name one of the checkpoints that are installed on this ComfyUI server, by its full file name.";

export interface SmokeSettings extends BaseSettings {
  bridgePort: number | undefined;
  turnTimeoutMs: number;
}

/** `readTyped` takes the flags or inputs, else the variables. A SMOKE_ variable beats its ARENA_ one. */
export function smokeSettings(readTyped: (env: Environment) => Typed, env: Environment): SmokeSettings {
  function read<T>(name: string, parse: Parse<T>): T | undefined {
    const text = env[`SMOKE_${name}`]?.trim();
    return text ? parse(text, `SMOKE_${name}`) : undefined;
  }
  const baseUrl = read("BASE_URL", String);
  const typed = readTyped({
    ...env,
    ARENA_MODELS: read("MODELS", String) ?? env.ARENA_MODELS,
    ARENA_BASE_URL: baseUrl ?? env.ARENA_BASE_URL,
    ARENA_API: read("API", String) ?? (baseUrl ? "openai" : env.ARENA_API),
  });
  return {
    ...parseBaseSettings(typed, env),
    bridgePort: read("BRIDGE_PORT", whole(1_030, 65_000)),
    turnTimeoutMs: read("TURN_TIMEOUT_MS", whole(1, 86_400_000)) ?? 240_000,
  };
}

/** What one model's turn is played with. */
interface SmokeContext {
  settings: SmokeSettings;
  profile: ServerProfile;
  target: ComfyTarget;
  witness: Witness;
  seen: Seen;
  signal: AbortSignal;
}

/** Drives one turn of the orchestrator at `port`, and stops it. Gives what cut that short, if anything did. */
async function drive(context: SmokeContext, child: Isolated, port: number): Promise<string | undefined> {
  const { settings, witness, seen, signal } = context;
  const gone = new AbortController();
  void child.ended.then((how) => gone.abort(`the orchestrator ${how}`));
  const within = (ms: number): AbortSignal => AbortSignal.any([signal, gone.signal, AbortSignal.timeout(ms)]);
  try {
    const starting = within(START_TIMEOUT_MS);
    const socket = await dial(port, starting);
    await greet(socket, seen, starting);
    if (seen.ready) await witness.during(0, () => playTurn(socket, PROMPT, seen, within(settings.turnTimeoutMs)));
    socket.terminate();
    return seen.turnDone || seen.degraded ? undefined : "the orchestrator closed its bridge";
  } catch (error) {
    signal.throwIfAborted();
    if (gone.signal.aborted) return gone.signal.reason;
    if ((error as Error).name !== "AbortError") throw error;
    return seen.ready
      ? `the turn did not end in ${settings.turnTimeoutMs} ms`
      : `the orchestrator was not ready in ${START_TIMEOUT_MS} ms`;
  } finally {
    await child.stop();
  }
}

async function tryModel(context: SmokeContext, name: string, index: number): Promise<string | undefined> {
  const { settings, profile, target, witness, seen } = context;
  const { models, skipped, provider } = await connectModels([name], settings.provider);
  const [model] = models;
  if (!model || model.info().api === "baseline")
    return skipped[0]?.reason ?? "a scripted baseline cannot drive the panel";
  const port = await bridgePort(settings.bridgePort && settings.bridgePort + index * PORTS_TAKEN);
  const environment = { url: witness.url, registryUrl: witness.registryUrl, checkpoint: target.server.checkpoint };
  // Ollama completes a name with its tag. Elsewhere, a model's own name may hide a part of what the server knows it by.
  const id = provider.api === "ollama" ? model.info().name : name;
  const relay = await openRelay(provider, seen);
  try {
    const child = await startOrchestrator(await launchOf(profile, environment), port, id, provider, relay.url);
    return await drive(context, child, port);
  } finally {
    await relay.close();
    await model.unload?.();
  }
}

function judge(seen: Seen, evidence: Evidence, trouble: string | undefined): Pick<SmokeResult, "verdict" | "reason"> {
  const { failure } = seen;
  if (!seen.ready)
    return { verdict: "NO-START", reason: trouble ?? `the orchestrator came up degraded: ${seen.notice}` };
  const said = seen.sayText.toLowerCase().replaceAll("\\_", "_");
  const isTrue = evidence.checkpoints.some((path) => said.includes(win32.basename(path).toLowerCase()));
  const fault = [
    trouble,
    !seen.sayText && (failure ? `the provider failed: ${failure}` : `the model gave no answer. ${seen.notice}`.trim()),
    seen.streamed === 0 && "the answer was not streamed",
    !seen.gated && "a message sent during the turn was not held until its end",
    seen.toolChips === 0 && "the model called no tool",
    evidence.checkpoints.length === 0 && "no tool call asked ComfyUI for its checkpoints",
    !isTrue && "the answer names no checkpoint that ComfyUI listed",
  ].find(Boolean);
  return fault
    ? { verdict: "CHOKED", reason: fault }
    : { verdict: "PASS", reason: "a tool call reached ComfyUI, and the streamed answer is true" };
}

async function smokeOne(context: SmokeContext, name: string, index: number): Promise<SmokeResult> {
  const { settings, target, witness, seen, signal } = context;
  const started = Date.now();
  const trouble = await tryModel(context, name, index).catch((error) => {
    if (!(error instanceof SetupError || error instanceof Outage)) throw error;
    return error.message;
  });
  const evidence = await witness.close();
  signal.throwIfAborted();
  stopAtLogin(witness.outages.comfy);
  const { notice: _notice, failure: _failure, ...shown } = seen;
  const judged = judge(seen, evidence, trouble ?? witness.outages.comfy?.message);
  // Redacted, and only then cut.
  const clean = mapStrings({ model: name, ...judged, ...shown }, redactorFor(settings));
  const reason = shownMessage(clean.reason);
  return {
    smokeVersion: 1,
    ...clean,
    reason,
    sayText: cut(clean.sayText, MAX_SAID),
    reached: evidence.checkpoints.length > 0,
    server: target.server.kind,
    seconds: Math.round((Date.now() - started) / 1000),
    error: judged.verdict === "PASS" ? "" : reason,
  };
}

export async function runSmoke(settings: SmokeSettings, { progress, signal }: RunOptions): Promise<SmokeResult[]> {
  if (settings.provider.api === "responses")
    throw new SetupError("The panel's orchestrator does not speak the Responses API. Pass --api openai or ollama.");
  const profile = comfyuiMcpProfile(settings.mcpPath);
  const names =
    settings.models ?? (await connectModels(undefined, settings.provider)).models.map((model) => model.info().name);
  const results: SmokeResult[] = [];
  await withComfyTarget(settings, { signal }, async (target) => {
    for (const [index, name] of names.entries()) {
      const result = await withWitness(target, randomUUID(), (witness) =>
        smokeOne({ settings, profile, target, witness, seen: nothingSeen(), signal }, name, index),
      );
      progress.say(`${result.model}: ${result.verdict}: ${result.reason}`);
      await keepSmoke(settings.out, [result], progress.warn);
      results.push(result);
    }
  });
  await rebuildReports(settings.out, progress.warn);
  return results;
}
