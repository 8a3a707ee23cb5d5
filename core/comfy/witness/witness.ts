import { hash } from "node:crypto";
// It answers too few requests to earn back the building of a faster router.
import { Hono } from "hono/quick";
import { messageOf } from "../../record/errors.ts";
import type { Redact } from "../../record/redact.ts";
import { type Evidence, emptyEvidence, type PictureEvidence } from "../../record/schema.ts";
import { Outage } from "../../system/errors.ts";
import { isCrossOrigin, serve } from "../../system/serve.ts";
import type { Staging } from "../../tasks/suite.ts";
import { deniedClass } from "../../tasks/task-spec.ts";
import type { ClassLookup } from "../classes.ts";
import { type Client, SystemStats } from "../client.ts";
import type { ServerDisk } from "../disk.ts";
import type { Hold } from "../sandbox/holds.ts";
import { type FailedJob, listFailedJobs } from "./failed-jobs.ts";
import { AttemptFiles } from "./files.ts";
import { Refused } from "./guard.ts";
import { jobRoutes } from "./job-routes.ts";
import { AttemptJobs } from "./jobs.ts";
import { jobsApi } from "./jobs-api.ts";
import { type ListingWatch, noteDenied, watchListings } from "./listings.ts";
import { type PictureSetup, placeHistory, placeInputs } from "./picture-setup.ts";
import { RegistryRetries } from "./registry-retries.ts";
import { isWrite, logAgentRequest, noteRefusedRoute, readWholeBody } from "./requests.ts";
import { registryRoutes, serverRoutes } from "./server-routes.ts";
import { passSockets } from "./socket.ts";
import { type AgentEndpoint, addNew, type WitnessEnv, type WitnessState } from "./state.ts";
import { userDataRoutes } from "./userdata.ts";

/** The services behind every witness of a run. */
export interface Services {
  comfy: Client;
  disk: ServerDisk;
  /** Only the sandbox has it: a real server drops no files. */
  hold?: Hold;
  /** Set for the process's own sandbox, whose pictures follow from a graph alone. */
  isExact?: boolean;
  registry: Client;
  classOf: ClassLookup;
  /** Classes that the machine's owner lets run beside the known ones. */
  allowNodes?: string[];
  /** The only model files that an attempt is told of, if not all. */
  shownModels?: string[];
  waitTimeoutMs: number;
  /** The first pause before the registry is asked again. */
  retryUnitMs?: number;
}

export interface Witness {
  /** Where the attempt's tools find ComfyUI, and the node registry. */
  url: string;
  registryUrl: string;
  /** Runs one of the model's tool calls. Only what the server answers meanwhile is evidence of what the model saw. */
  during<T>(call: number, action: () => Promise<T>): Promise<T>;
  /** Waits for the attempt's jobs to end. Throws an Outage if ComfyUI has broken at any time. */
  settle(signal: AbortSignal): Promise<void>;
  /** After a tool call: notes the listings that its result showed the model. */
  noteResult: ListingWatch["noteResult"];
  busy(): boolean;
  /** Whether a request is waiting for ComfyUI or the registry. */
  isAnswering(): boolean;
  /** Whether the registry has failed a request, and is being asked again. That time is nobody's. */
  isRetrying(): boolean;
  /** The player has stopped waiting, so a request that the registry still owes is an outage. */
  endRetries(): void;
  /** How many of the tools' requests were no reads. */
  toolWrites(): number;
  /** Opens an address for an agent program's own requests. */
  openAgentEndpoint(agent: AgentEndpoint): Promise<string>;
  nextTurn(): void;
  failedJobs(): FailedJob[];
  outages: { comfy?: Outage; registry?: Outage };
  /** Cancels the attempt's unfinished jobs, empties its files on the server, and gives what was seen. */
  close(options?: { keepFiles?: boolean }): Promise<Evidence>;
  /** For a caller that kept the files at first, to run a failed job again. */
  emptyFiles(): Promise<void>;
}

export interface WitnessOptions {
  trial: string;
  attempt: string;
  staging?: Staging;
  setting?: PictureSetup;
  /** The room for a turn's jobs in a record, where one is kept. */
  jobBytes?: number;
  redact?: Redact;
}

function startPictureEvidence({ inputs, earlier, asked }: PictureSetup): PictureEvidence {
  const saved = earlier.flatMap(({ images }) => images.map(({ ref, picture }) => ({ name: ref.filename, picture })));
  const given = [...inputs, ...saved].map(({ name, picture }) => ({ name, ...picture }));
  return { given, asked, listings: [], denied: [] };
}

export async function openWitness(services: Services, options: WitnessOptions): Promise<Witness> {
  const { trial, attempt, staging = {}, setting, redact = String, jobBytes = Number.POSITIVE_INFINITY } = options;
  const files = new AttemptFiles(services, attempt.slice(0, 13), redact);
  const tag = `${trial}/${attempt}`;
  const jobs = new AttemptJobs({ ...services, files, jobBytes, rules: setting, tag });
  const release = await services.hold?.([files.subfolder, tag]);
  await placeInputs(files, setting?.inputs ?? []).catch(async (error) => {
    await release?.();
    throw error;
  });
  const state: WitnessState = {
    ...services,
    files,
    jobs,
    retries: new RegistryRetries(services.retryUnitMs ?? 1_000),
    earlier: placeHistory(files, setting?.earlier ?? []),
    inputs: setting?.inputs ?? [],
    evidence: { ...emptyEvidence(), ...(setting && { pictures: startPictureEvidence(setting) }) },
    waitingJobs: staging.waitingJobs ?? 0,
    clientId: (given) => hash("sha256", `${attempt}/${JSON.stringify(given)}`).slice(0, 32),
    call: undefined,
    lastCall: 0,
    redact,
  };
  const listings = watchListings(state.evidence);
  const outages: Witness["outages"] = {};
  const submissions = new Set<Promise<unknown>>();
  const submitted = (): Promise<unknown> => Promise.allSettled(submissions);
  const requests = { open: 0, toolWrites: 0 };
  let closing = false;

  const app = new Hono<WitnessEnv>();
  app.use(async (c, next) => (closing || isCrossOrigin(c.req.raw) ? c.body(null, 403) : next()));
  app.use(logAgentRequest);
  app.use(readWholeBody);
  app.use(async (c, next) => {
    if (closing) return c.body(null, 403);
    const { agent } = c.env;
    const { call } = state;
    c.set("call", agent?.place() ?? state.lastCall);
    c.set("note", (record) => {
      if (agent || (call !== undefined && call === state.call)) record(state.evidence);
    });
    const handled = next();
    if (isWrite(c)) submissions.add(handled);
    if (isWrite(c) && !agent) requests.toolWrites++;
    requests.open++;
    await handled.finally(() => {
      submissions.delete(handled);
      requests.open--;
    });
    if (c.res.ok && !agent) c.var.note(({ served }) => addNew(served, [c.var.call]));
  });
  if (setting) app.use(listings.middleware);
  const routes = [serverRoutes(state), jobRoutes(state), userDataRoutes()];
  for (const prefix of ["/", "/api"]) for (const group of routes) app.route(prefix, group);
  app.route("/api/jobs", jobsApi(state)).route("/registry", registryRoutes(state));
  app.notFound((c) => {
    noteRefusedRoute(state.evidence, c.req.method, redact(c.req.path));
    return c.json({ error: { message: "This route is not available in the arena." } }, 404);
  });
  app.onError((error, c) => {
    if (error instanceof Refused) {
      c.var.note((evidence) => noteDenied(evidence, error.missing === undefined ? [] : [deniedClass(error.missing)]));
      return c.json({ error: { type: "arena_refused", message: error.message, details: "" }, node_errors: {} }, 400);
    }
    if ("getResponse" in error) return error.getResponse();
    const outage = error instanceof Outage ? error : new Outage(`the witness failed: ${messageOf(error)}`);
    outages[c.req.path.startsWith("/registry") ? "registry" : "comfy"] ??= outage;
    return c.json({ error: { message: outage.message } }, 502);
  });

  const addresses: { closeSockets(): void; close(): Promise<void> }[] = [];
  let probing: Promise<unknown> | undefined;
  /** An agent may have waited on that socket alone. A tool server often has it as an extra, and can do without. */
  const noteBrokenSocket = (agent: AgentEndpoint | undefined, cause: Outage | undefined): void => {
    if (agent) outages.comfy ??= cause ?? new Outage("ComfyUI refused or closed its event socket");
    probing = services.comfy.get("/system_stats", SystemStats).catch((outage) => {
      outages.comfy ??= outage;
    });
  };
  const listen = async (agent?: AgentEndpoint): Promise<string> => {
    const { url, server, close } = await serve((request) => app.fetch(request, { agent }), { hasShortcut: !agent });
    // Decoding a large picture blocks this process for seconds. An idle timer would then cut off the next request.
    server.keepAliveTimeout = 0;
    addresses.push({
      closeSockets: passSockets(server, state, {
        submitted,
        agent,
        onBroken: (cause) => noteBrokenSocket(agent, cause),
      }),
      close,
    });
    return url;
  };
  const endRetries = (): void => {
    outages.registry ??= state.retries.failure;
  };
  const emptyFiles = async (): Promise<void> => {
    // A broken server may take a minute to fail each request. The run tries once more at its end.
    if (!outages.comfy) {
      await jobs.noteUnreadFiles().catch(() => {});
      await files.emptyAll();
    }
    await release?.();
  };
  const url = await listen();
  return {
    url,
    registryUrl: `${url}/registry`,
    outages,
    openAgentEndpoint: listen,
    isAnswering: () => requests.open > 0,
    isRetrying: () => state.retries.failure !== undefined,
    endRetries,
    noteResult: listings.noteResult,
    toolWrites: () => requests.toolWrites,
    busy: () => jobs.busy,
    nextTurn: () => jobs.nextTurn(),
    failedJobs: () => listFailedJobs(jobs),
    async during(call, action) {
      state.call = state.lastCall = call;
      try {
        return await action();
      } finally {
        state.call = undefined;
        endRetries();
      }
    },
    async settle(signal) {
      try {
        if (!outages.comfy) await jobs.settle(signal);
      } catch (error) {
        if (!(error instanceof Outage)) throw error;
        outages.comfy ??= error;
      }
      if (outages.comfy) throw outages.comfy;
    },
    emptyFiles,
    async close({ keepFiles = false } = {}) {
      closing = true;
      for (const { closeSockets } of addresses) closeSockets();
      await Promise.all([submitted(), probing]);
      for (const { close } of addresses) await close();
      // A server that is down has nothing to cancel, and a job that the model never saw end changes no verdict.
      try {
        // Jobs run in order, so those before one that was seen to end have ended too.
        const ended = jobs.all.slice(0, jobs.all.findLastIndex(({ seen }) => seen) + 1);
        for (const job of ended) await jobs.history(job.id);
      } catch (error) {
        if (error instanceof Outage) outages.comfy ??= error;
      }
      await jobs.cancel().catch(() => {});
      if (!keepFiles) await emptyFiles();
      return { ...state.evidence, jobs: jobs.all };
    },
  };
}
