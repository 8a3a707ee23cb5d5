import { randomUUID } from "node:crypto";
import { createClassLookup } from "../comfy/classes.ts";
import { causesOf, createClient, FileNames, failureOf, History, PromptReply, SystemStats } from "../comfy/client.ts";
import { ServerDisk } from "../comfy/disk.ts";
import { NoAnswer } from "../comfy/exchange.ts";
import { LOGIN_ADVICE, LoginRefused, stopAtLogin } from "../comfy/login.ts";
import { createHold } from "../comfy/sandbox/holds.ts";
import { SANDBOX_VERSION, startSandbox } from "../comfy/sandbox/sandbox.ts";
import { openWitness, type Services, type Witness } from "../comfy/witness/witness.ts";
import { txt2img } from "../comfy/workflows.ts";
import type { ServerInfo } from "../record/schema.ts";
import { cut } from "../record/text.ts";
import { endpointOf } from "../system/endpoint.ts";
import { Outage, SetupError } from "../system/errors.ts";
import { proxyVariableFor } from "../system/proxy.ts";
import { isPictureSuite } from "../tasks/suite.ts";
import { KIT } from "../tasks/suites/workshop/kit.ts";
import type { Settings } from "./settings.ts";
import { unquote } from "./typed.ts";

const COMFY_REGISTRY = "https://api.comfy.org";

/** The servers that a run plays on. */
export interface ComfyTarget {
  services: Services;
  server: ServerInfo;
  checkpoints: string[];
  close(): Promise<void>;
}

type TargetSettings = Pick<Settings, "comfyui" | "registry" | "checkpoint" | "waitTimeoutMs"> &
  Partial<Pick<Settings, "suite" | "allowNodes" | "typed">>;
type TargetOptions = { signal?: AbortSignal; retryUnitMs?: number; progress?: { say(line: string): void } };

/** Whether `wanted` names a checkpoint, whatever its case, subfolder and extension. */
function isCheckpointCalled(checkpoint: string, wanted: string): boolean {
  const loosely = (name: string): string =>
    name
      .toLowerCase()
      .replaceAll("\\", "/")
      .replace(/\.(safetensors|ckpt)$/, "");
  return `/${loosely(checkpoint)}`.endsWith(`/${loosely(wanted)}`);
}

export function describeServer({ kind, version, gpu }: ServerInfo): string {
  if (kind === "sandbox") return "the sandbox (a stand-in, not a real ComfyUI)";
  return `ComfyUI ${version ?? "(unversioned)"} on ${gpu}`;
}

function chooseCheckpoint(wanted: string | undefined, installed: string[]): string {
  // The kit comes early in the alphabet, and installing it must not change what a run renders with.
  const first = installed.find((name) => name !== KIT.checkpoint) ?? installed[0];
  if (!first) {
    throw new SetupError(
      "ComfyUI has no checkpoint. Put one in its models/checkpoints folder; `comfy-arena checkpoint FILE` writes a tiny one that renders on a CPU.",
    );
  }
  if (!wanted || installed.includes(wanted)) return wanted ?? first;
  const [only, ...more] = installed.filter((name) => isCheckpointCalled(name, wanted));
  if (only && more.length === 0) return only;
  throw new SetupError(
    `ComfyUI has no single checkpoint called "${wanted}". Pass --checkpoint with one of: ${installed.join(", ")}.`,
  );
}

/** What to try when ComfyUI does not answer as it should. */
function adviceOn(outage: Outage, address: string, isDefault: boolean): string {
  const variable = proxyVariableFor(new URL(address));
  const direct = variable ? ` It is reached through the proxy in ${variable}, unless NO_PROXY names its host.` : "";
  if (outage instanceof LoginRefused) return LOGIN_ADVICE + direct;
  if (outage instanceof NoAnswer && outage.wasRedirected)
    return `It sent a redirect, perhaps to its login. ${LOGIN_ADVICE}`;
  if (outage instanceof NoAnswer && outage.isProxyAtFault) return "To go direct, name its host in NO_PROXY.";
  const desktop = isDefault ? " The Desktop app listens on port 8000: for that, pass --comfyui 127.0.0.1:8000." : "";
  return `Start it, give its address with --comfyui or COMFYUI_URL, or try --comfyui sandbox.${desktop}${direct}`;
}

export async function openComfyTarget(
  settings: TargetSettings,
  { signal, retryUnitMs, progress }: TargetOptions = {},
): Promise<ComfyTarget> {
  const { comfyui, registry, waitTimeoutMs, suite, allowNodes } = settings;
  const sandbox = comfyui === "sandbox" || registry === "sandbox" ? await startSandbox() : undefined;
  const locate = (place: Settings["comfyui"]) => (place === "sandbox" ? endpointOf(sandbox?.url ?? "") : place);
  const comfy = createClient(locate(comfyui), { signal });
  const disk = new ServerDisk(comfyui === "sandbox" ? undefined : comfy);
  const close = async (): Promise<void> => {
    await disk.emptyAll();
    const leftovers = disk.describeLeftovers();
    if (leftovers) progress?.say(leftovers);
    await sandbox?.close();
  };
  try {
    const stats = await comfy.get("/system_stats", SystemStats);
    const checkpoints = await comfy.get("/models/checkpoints", FileNames);
    const kind = stats.system.comfyui_version === SANDBOX_VERSION ? "sandbox" : "real";
    const fallback = kind === "sandbox" ? comfy.endpoint : endpointOf(COMFY_REGISTRY);
    const registryAt = registry ? locate(registry) : fallback;
    const isStandIn = registry === "sandbox" || (!registry && kind === "sandbox");
    const realRegistry = registryAt.url === COMFY_REGISTRY ? "comfy" : "custom";
    const [device] = stats.devices;
    // A picture suite's graphs name their own models, and with split ones a server may have no checkpoint at all.
    const checkpoint =
      suite && isPictureSuite(suite)
        ? cut(suite.checkpoint ?? "", 200)
        : chooseCheckpoint(settings.checkpoint, checkpoints);
    return {
      services: {
        comfy,
        registry: createClient(registryAt, { service: "the node registry", signal }),
        classOf: createClassLookup(comfy),
        disk,
        hold: kind === "sandbox" ? createHold(comfy) : undefined,
        isExact: comfyui === "sandbox",
        allowNodes,
        // The sandbox's files are nobody's, and a suite folder's tasks may need any of their owner's.
        shownModels: kind === "real" && suite && !suite.manifest ? [checkpoint, ...Object.values(KIT)] : undefined,
        waitTimeoutMs,
        retryUnitMs,
      },
      server: {
        kind,
        version: cut(stats.system.comfyui_version ?? "", 100) || null,
        gpu: cut(device?.name ?? "", 200) || null,
        // On a CPU, ComfyUI calls the machine's RAM its VRAM.
        vramBytes: device && device.type !== "cpu" ? device.vram_total : null,
        checkpoint,
        registry: isStandIn ? "sandbox" : realRegistry,
      },
      checkpoints,
      close,
    };
  } catch (error) {
    await close();
    signal?.throwIfAborted();
    if (!(error instanceof Outage)) throw error;
    const { url } = comfy.endpoint;
    const advice = adviceOn(error, url, !unquote(settings.typed?.comfyui ?? ""));
    throw new SetupError(`Cannot use ComfyUI at ${url}: ${error.message}. ${advice}`, { unavailable: true });
  }
}

/** Opens the servers for `use` alone. An interruption or a refused login is reported in place of what it broke. */
export async function withComfyTarget<T>(
  settings: TargetSettings,
  options: TargetOptions,
  use: (target: ComfyTarget) => Promise<T>,
): Promise<T> {
  const target = await openComfyTarget(settings, options);
  try {
    return await use(target);
  } catch (error) {
    options.signal?.throwIfAborted();
    stopAtLogin(error);
    throw error;
  } finally {
    await target.close();
  }
}

/** A witness for the runner's own requests, which belong to no attempt. */
export async function withWitness<T>(
  target: { services: Services },
  trial: string,
  use: (witness: Witness) => Promise<T>,
): Promise<T> {
  const witness = await openWitness(target.services, { trial, attempt: randomUUID() });
  try {
    return await use(witness);
  } finally {
    await witness.close();
  }
}

/** A small render, so that a checkpoint that cannot render is never blamed on a model. */
export function tryCheckpoint(target: ComfyTarget, tag: string, signal: AbortSignal): Promise<void> {
  const { checkpoint } = target.server;
  return withWitness(target, tag, async (witness) => {
    const comfy = createClient(endpointOf(witness.url));
    let problem: string | undefined;
    let isOurRefusal = false;
    try {
      const prompt = txt2img({ checkpoint, prompt: "a grey square", width: 128, height: 128, steps: 1 });
      const reply = await comfy.parse(await comfy.post("/prompt", { prompt }), PromptReply);
      await witness.settle(signal);
      const [entry] = Object.values(await comfy.get("/history", History));
      problem = entry ? failureOf(entry) : causesOf(reply).join("; ");
      isOurRefusal = reply.error?.type === "arena_refused";
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
      stopAtLogin(witness.outages.comfy);
      throw new SetupError(`A small trial render failed: ${(witness.outages.comfy ?? error).message}.`, {
        unavailable: true,
      });
    }
    if (problem === undefined) return;
    if (isOurRefusal) throw new SetupError(`This ComfyUI cannot run a plain text-to-image graph. ${cut(problem, 300)}`);
    const others = target.checkpoints.filter((name) => name !== checkpoint);
    const fix =
      others.length > 0
        ? `Pass --checkpoint with another: ${others.join(", ")}.`
        : "Install one that has its own text encoder and VAE.";
    throw new SetupError(`The checkpoint ${checkpoint} failed a small trial render (${cut(problem, 300)}). ${fix}`);
  });
}
