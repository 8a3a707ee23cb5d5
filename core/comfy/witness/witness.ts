import { createHash } from "node:crypto";
import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { messageOf } from "../../record/errors.ts";
import { type Evidence, emptyEvidence, type PictureEvidence } from "../../record/schema.ts";
import { deniedClass } from "../../scenarios/commission.ts";
import type { Staging } from "../../scenarios/suite.ts";
import { Outage } from "../../system/errors.ts";
import { serve } from "../../system/serve.ts";
import type { ClassLookup } from "../classes.ts";
import type { Client } from "../client.ts";
import { AttemptFiles } from "./files.ts";
import { Refused } from "./guard.ts";
import { jobRoutes } from "./job-routes.ts";
import { AttemptJobs } from "./jobs.ts";
import { noteDenied, noteListings } from "./listings.ts";
import { registryRoutes, serverRoutes } from "./server-routes.ts";
import { placeHistory, placeInputs, type Setting } from "./setting.ts";
import { passSockets } from "./socket.ts";
import { addNew, type WitnessEnv, type WitnessState } from "./state.ts";

const MAX_BODY_BYTES = 20_000_000;

/** The services behind every witness of a run. */
export interface Services {
  comfy: Client;
  registry: Client;
  classOf: ClassLookup;
  /** Classes that the machine's owner lets run beside the known ones. */
  allowNodes?: string[];
  waitTimeoutMs: number;
}

export interface Witness {
  /** Where the attempt's tools find ComfyUI, and the node registry. */
  url: string;
  registryUrl: string;
  /** Runs one of the model's tool calls. Only what the server answers meanwhile is evidence of what the model saw. */
  during<T>(call: number, action: () => Promise<T>): Promise<T>;
  /** Waits for the attempt's jobs to end. Throws an Outage if ComfyUI has broken at any time. */
  settle(signal: AbortSignal): Promise<void>;
  busy(): boolean;
  nextTurn(): void;
  outages: { comfy?: Outage; registry?: Outage };
  /** Cancels the attempt's unfinished jobs, and gives what was seen. */
  close(): Promise<Evidence>;
}

export interface WitnessOptions {
  trial: string;
  attempt: string;
  staging?: Staging;
  setting?: Setting;
  /** The room for a turn's jobs in a record, where one is kept. */
  jobBytes?: number;
}

function evidenceOf({ inputs, earlier, asked }: Setting): PictureEvidence {
  const saved = earlier.flatMap(({ images }) => images.map(({ ref, picture }) => ({ name: ref.filename, picture })));
  const given = [...inputs, ...saved].map(({ name, picture }) => ({ name, ...picture }));
  return { given, asked, listings: [], denied: [] };
}

export async function openWitness(services: Services, options: WitnessOptions): Promise<Witness> {
  const { trial, attempt, staging = {}, setting, jobBytes = Number.POSITIVE_INFINITY } = options;
  const files = new AttemptFiles(attempt.slice(0, 13));
  const jobs = new AttemptJobs({ ...services, files, jobBytes, rules: setting, tag: `${trial}/${attempt}` });
  await placeInputs(services.comfy, files, setting?.inputs ?? []);
  const state: WitnessState = {
    ...services,
    files,
    jobs,
    earlier: placeHistory(files, setting?.earlier ?? []),
    evidence: { ...emptyEvidence(), ...(setting && { pictures: evidenceOf(setting) }) },
    waitingJobs: staging.waitingJobs ?? 0,
    clientId: (given) => createHash("sha256").update(`${attempt}/${given}`).digest("hex").slice(0, 32),
    call: undefined,
    lastCall: 0,
  };
  const outages: Witness["outages"] = {};
  const submissions = new Set<Promise<unknown>>();
  const submitted = (): Promise<unknown> => Promise.allSettled(submissions);
  let closing = false;

  const app = new Hono<WitnessEnv>();
  app.use(bodyLimit({ maxSize: MAX_BODY_BYTES }));
  app.use(async (c, next) => {
    // As ComfyUI does, so that a web page open on this machine cannot reach it.
    const origin = c.req.header("origin");
    if (closing || (origin && origin !== new URL(c.req.url).origin)) return c.body(null, 403);
    const { call } = state;
    c.set("note", (record) => {
      if (call !== undefined && call === state.call) record(state.evidence, call);
    });
    const handled = next();
    if (c.req.method === "POST") submissions.add(handled);
    await handled.finally(() => submissions.delete(handled));
    if (c.res.ok) c.var.note(({ served }, index) => addNew(served, [index]));
  });
  if (setting) app.use(noteListings);
  for (const prefix of ["/", "/api"]) app.route(prefix, serverRoutes(state)).route(prefix, jobRoutes(state));
  app.route("/registry", registryRoutes(state));
  app.notFound((c) => c.json({ error: { message: "This route is not available in the arena." } }, 404));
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

  const listening = await serve(app.fetch);
  const closeSockets = passSockets(listening.server, state, submitted);
  return {
    url: listening.url,
    registryUrl: `${listening.url}/registry`,
    outages,
    busy: () => jobs.busy,
    nextTurn: () => jobs.nextTurn(),
    async during(call, action) {
      state.call = state.lastCall = call;
      try {
        return await action();
      } finally {
        state.call = undefined;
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
    async close() {
      closing = true;
      closeSockets();
      await submitted();
      await listening.close();
      // A server that is down has nothing to cancel, and a job that the model never saw end changes no verdict.
      try {
        for (const job of jobs.all) if (job.seen) await jobs.history(job.id);
      } catch (error) {
        if (error instanceof Outage) outages.comfy ??= error;
      }
      await jobs.cancel().catch(() => {});
      return { ...state.evidence, jobs: jobs.all };
    },
  };
}
