import { randomUUID } from "node:crypto";
import { win32 } from "node:path";
import { stopAtLogin } from "../../core/comfy/login.ts";
import { openWitness, type Witness } from "../../core/comfy/witness/witness.ts";
import { connectModels } from "../../core/players/connect.ts";
import { mapStrings } from "../../core/record/json.ts";
import { shownMessage } from "../../core/record/redact.ts";
import type { Evidence } from "../../core/record/schema.ts";
import type { SmokeResult } from "../../core/record/smoke.ts";
import { cut } from "../../core/record/text.ts";
import type { Environment, Typed } from "../../core/run/options.ts";
import type { RunOptions } from "../../core/run/run.ts";
import { type BaseSettings, parseBaseSettings } from "../../core/run/settings.ts";
import { type ComfyTarget, withComfyTarget } from "../../core/run/target.ts";
import { numberOf } from "../../core/run/typed.ts";
import { rebuildReports } from "../../core/store/results/reports.ts";
import { keepSmoke } from "../../core/store/results/smoke.ts";
import { Outage, SetupError } from "../../core/system/errors.ts";
import { redactorFor } from "../../core/system/log.ts";
import { comfyuiMcpProfile } from "../../core/tools/comfyui-mcp.ts";
import type { ServerProfile } from "../../core/tools/profile.ts";
import { dial, greet, nothingSeen, playTurn, type Seen } from "./bridge.ts";
import { bridgePort, PORTS_TAKEN, startOrchestrator } from "./orchestrator.ts";
import { openRelay, type Relay } from "./relay.ts";

const START_TIMEOUT_MS = 60_000;
const MAX_SAID = 400;
/** The orchestrator polls the queue and the history by itself, but never lists checkpoints: that shows a real call. */
const PROMPT = "Name one of the checkpoints that are installed on this ComfyUI server, by its full file name.";

export interface SmokeSettings extends BaseSettings {
  bridgePort: number | undefined;
  turnTimeoutMs: number;
}

/** A flag beats a SMOKE_ variable, which beats its ARENA_ one. */
export function smokeSettings(typed: Typed, env: Environment, flags: Typed): SmokeSettings {
  const read = (name: string): string | undefined => env[`SMOKE_${name}`]?.trim() || undefined;
  const whole = (name: string, min: number, max: number): number | undefined => {
    const text = read(name);
    return text === undefined ? undefined : numberOf(text, `SMOKE_${name}`, { min, max, whole: true });
  };
  const own = {
    models: read("MODELS"),
    "base-url": read("BASE_URL"),
    api: read("API") ?? (read("BASE_URL") && "openai"),
  };
  const given = [own, flags].flatMap(Object.entries).filter(([, value]) => value);
  return {
    ...parseBaseSettings({ ...typed, ...Object.fromEntries(given) }, env),
    bridgePort: whole("BRIDGE_PORT", 1_030, 65_000),
    turnTimeoutMs: whole("TURN_TIMEOUT_MS", 1, 86_400_000) ?? 240_000,
  };
}

interface SmokeContext {
  settings: SmokeSettings;
  profile: ServerProfile;
  target: ComfyTarget;
  signal: AbortSignal;
}

/** Starts an orchestrator and drives one turn. Gives what cut that short, if anything did. */
async function drive(
  context: SmokeContext,
  model: string,
  port: number,
  parts: { witness: Witness; relay: Relay; seen: Seen },
): Promise<string | undefined> {
  const { settings, profile, target, signal } = context;
  const { witness, relay, seen } = parts;
  const { checkpoint } = target.server;
  const environment = { url: witness.url, registryUrl: witness.registryUrl, checkpoint };
  const child = await startOrchestrator({
    profile,
    environment,
    port,
    model,
    provider: settings.provider,
    relayUrl: relay.url,
  });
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

function judge(
  seen: Seen,
  evidence: Evidence,
  trouble: string | undefined,
  failure: string | undefined,
): Pick<SmokeResult, "verdict" | "reason"> {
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

type Smoked = SmokeResult & Pick<Seen, "sayText">;

async function smokeOne(context: SmokeContext, name: string, index: number): Promise<Smoked> {
  const { settings, target } = context;
  const started = Date.now();
  const seen = nothingSeen();
  const witness = await openWitness(target.services, { trial: randomUUID(), attempt: randomUUID() });
  let relay: Relay | undefined;
  let trouble: string | undefined;
  let evidence: Evidence;
  try {
    const {
      models: [model],
      skipped,
      provider,
    } = await connectModels([name], settings.provider);
    if (!model || model.info().api === "baseline")
      throw new Outage(skipped[0]?.reason ?? "a scripted baseline cannot drive the panel");
    const port = await bridgePort(settings.bridgePort && settings.bridgePort + index * PORTS_TAKEN);
    relay = await openRelay(provider);
    // Ollama completes a name with its tag. Elsewhere, a model's own name may hide a part of what the server knows it by.
    const id = provider.api === "ollama" ? model.info().name : name;
    trouble = await drive(context, id, port, { witness, relay, seen }).finally(() => relay?.close().then(model.unload));
  } catch (error) {
    if (!(error instanceof SetupError || error instanceof Outage)) throw error;
    trouble = error.message;
  } finally {
    await relay?.close();
    evidence = await witness.close();
  }
  context.signal.throwIfAborted();
  stopAtLogin(witness.outages.comfy);
  const { verdict, reason } = judge(seen, evidence, trouble ?? witness.outages.comfy?.message, relay?.seen.failure);
  const { notice: _notice, ...shown } = seen;
  return {
    smokeVersion: 1,
    model: name,
    verdict,
    reason,
    ...shown,
    tools: relay?.seen.tools ?? [],
    reached: evidence.checkpoints.length > 0,
    server: target.server.kind,
    seconds: Math.round((Date.now() - started) / 1000),
  };
}

/** Redacted, and only then cut. */
function storedSmoke(settings: SmokeSettings, result: Smoked): SmokeResult {
  const clean = mapStrings(result, redactorFor(settings));
  const reason = shownMessage(clean.reason);
  return { ...clean, reason, sayText: cut(clean.sayText, MAX_SAID), error: clean.verdict === "PASS" ? "" : reason };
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
      const result = storedSmoke(settings, await smokeOne({ settings, profile, target, signal }, name, index));
      progress.say(`${result.model}: ${result.verdict}: ${result.reason}`);
      await keepSmoke(settings.out, [result], progress.warn);
      results.push(result);
    }
  });
  await rebuildReports(settings.out, progress.warn);
  return results;
}
