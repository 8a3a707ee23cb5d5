import { z } from "zod";
import { dictionaryOf, JsonObject, listOf } from "./collections.ts";
import { FIRST_SUITE_NAME } from "./earlier-releases.ts";

// A list or a text has a maximum here where more of it would multiply the work of a check, or fill a hub's tables. The
// rest is bounded by the size of the document (document-size.ts). Stored records are held to these maxima too, so each
// lies above what any release's runner writes: raise one freely, and lower none.

/** The format that is written, and those that are read. Add one when a field changes its meaning. */
export const RECORD_VERSION = 5;
export const RECORD_VERSIONS = [1, 2, 3, 4, RECORD_VERSION] as const;

/** A built-in suite's name. A folder's may be anything that a scenario's id may. */
export const SuiteName = z.string().regex(/^[a-z0-9][a-z0-9_-]{0,63}$/);
/** Any short line of text. The one exception is no key that a parsed object can have. */
export const ScenarioId = z
  .string()
  .regex(/^[^\p{Cc}\p{Cs}]{1,64}$/u)
  .refine((id) => id !== "__proto__");
export type ScenarioId = z.infer<typeof ScenarioId>;

export const MAX_SCENARIOS = 100;
export const MAX_SEED = 2 ** 32 - 1;
/** In one turn, and in a graph that a check walks. A picture check reads no graph, so its graphs may be larger. */
export const MAX_JOBS = 24;
export const MAX_GRAPH_NODES = 64;
export const MAX_PICTURE_GRAPH_NODES = 400;
export const MAX_JOB_IMAGES = 64;
export const MAX_CLIP_FRAMES = 1_024;
/** In one task, and in a whole suite. With more, a turn's share of a record would not hold a call for each round. */
export const MAX_TURNS = 8;
export const MAX_SUITE_TURNS = 120;
export const MAX_MANIFEST_LENGTH = 100_000;
export const MAX_NAME = 200;
export const MAX_ANSWER = 16_000;
export const MAX_CHECKPOINTS_IN_FILES = 4;
export const MAX_STDERR = 2_000;
export const MAX_REFUSED_ROUTES = 16;
/** A turn has up to 100 rounds with 5 retries each and 200 calls, or an agent's 200 writes and 500 reads. */
const MAX_EVENTS = 1_250 * MAX_TURNS;
const MAX_TOOLS = 20_000;
/** A hub keeps a row for each job's id. */
const MAX_RECORD_JOBS = MAX_JOBS * MAX_SUITE_TURNS;

const name = z.string().max(MAX_NAME);
const note = z.string().max(2_000);
const count = z.number().int().min(0);
const amount = z.number().min(0).max(1e15);
/**
 * Counts the model's tool calls from 0, in transcript order. What an agent program does without a tool lies between
 * two calls, as 2.5 does.
 */
const call = z.number().min(-0.5).multipleOf(0.5);

export const Link = z.tuple([z.string(), count]);
export type Link = z.infer<typeof Link>;
/** An object is the value of a compound widget, such as a crop's box. */
export const Input = z.union([z.string(), z.number(), z.boolean(), z.null(), Link, JsonObject]);
export type Input = z.infer<typeof Input>;

/** A node as the server ran it. `outputs` are the types of its slots, which say what each link carries. */
const GraphNode = z.object({ class_type: name, inputs: dictionaryOf(z.string(), Input), outputs: listOf(name) });
export type GraphNode = z.infer<typeof GraphNode>;
const Graph = dictionaryOf(z.string(), GraphNode, { max: MAX_PICTURE_GRAPH_NODES });
export type Graph = z.infer<typeof Graph>;

/** `frames` is there for a video or an animation, whose `pixels` then stand for all of them. */
export const Picture = z.object({ width: count, height: count, pixels: name, frames: count.optional() });
export type Picture = z.infer<typeof Picture>;

/** What a saved clip is beside its frames. `format` is its file's extension, and `sound` a digest of its computation. */
const Clip = z.object({ fps: amount, format: name, sound: name.optional() });
export type Clip = z.infer<typeof Clip>;

/** A picture or a clip, with a digest of all that went into its pixels, which earlier releases did not record. */
export const AskedPicture = Picture.extend({ computation: name.optional(), clip: Clip.optional() });
export type AskedPicture = z.infer<typeof AskedPicture>;

/** How far two pictures of one size are apart, in 8-bit values. */
const Distance = z.object({
  largest: amount,
  mean: amount,
  /** Of the pixels, those that differ at all. */
  share: amount.max(1).optional(),
  /** Bounds the difference: x, y, width, height. */
  region: z.tuple([count, count, count, count]),
  /** Of two clips, the frame that differs most, from 0. `largest` is over all frames, and the rest is this one's. */
  frame: count.optional(),
});
export type Distance = z.infer<typeof Distance>;

/** However noisy a server is, pictures that are further apart are not the same. */
export const MAX_TOLERANCE = { largest: 64, mean: 8 };
const Tolerance = z.object({ largest: amount.max(MAX_TOLERANCE.largest), mean: amount.max(MAX_TOLERANCE.mean) });
export type Tolerance = z.infer<typeof Tolerance>;

const SavedImage = AskedPicture.extend({
  node: z.string(),
  filename: z.string(),
  type: name,
  /** In a picture task, for each turn: the nearest of the pictures that it asks for. Null if none has this size. */
  nearest: listOf(Distance.extend({ asked: count }).nullable(), { max: MAX_TURNS }).optional(),
});
export type SavedImage = z.infer<typeof SavedImage>;

const Job = z.object({
  id: name,
  call,
  /** In a picture task, the turn that submitted it, from 0. */
  turn: count.optional(),
  /** Empty where a picture task's record had no room for it. */
  graph: Graph,
  status: z.enum(["success", "error", "unfinished"]),
  /** The server showed the job as finished during one of the model's tool calls, or to an agent program. */
  seen: z.boolean(),
  images: listOf(SavedImage, { max: MAX_JOB_IMAGES }),
  /** What each image-loading node read, by node id. */
  loaded: dictionaryOf(z.string(), Picture, { max: MAX_PICTURE_GRAPH_NODES }),
  /** Where its graph parts from the reference of its turn, if their pictures differ. */
  parting: note.optional(),
});
export type Job = z.infer<typeof Job>;

const Stats = z.object({
  devices: listOf(z.object({ name, free: amount, total: amount }), { max: 16 }),
  ramFree: amount.nullable(),
  ramTotal: amount.nullable(),
});
export type Stats = z.infer<typeof Stats>;

const PictureEvidence = z.object({
  /** The task's files, and what the jobs that it put in the history saved. */
  given: listOf(Picture.extend({ name }), { max: MAX_JOB_IMAGES }),
  /** For each turn, what its reference saved. */
  asked: listOf(listOf(AskedPicture, { max: MAX_JOB_IMAGES }), { max: MAX_TURNS }),
  /** For each turn, how far a picture of another computation may be from the reference on this server. */
  tolerances: listOf(Tolerance, { max: MAX_TURNS }).optional(),
  /** The listings that the model was served: model folders, "input", "nodes" and "samplers". */
  listings: listOf(name),
  /** The names that the model was told the server does not have. */
  denied: listOf(name, { max: 32 }),
});
export type PictureEvidence = z.infer<typeof PictureEvidence>;

export const Evidence = z.object({
  stats: listOf(Stats, { max: 32 }),
  checkpoints: listOf(z.string()),
  otherModels: listOf(z.string()),
  queues: listOf(z.object({ running: count, pending: count }), { max: MAX_EVENTS }),
  searches: listOf(z.object({ query: name, packs: listOf(z.object({ id: name, name })) }), { max: 24 }),
  /** Graphs that the server refused, with the checkpoints it blamed and how many jobs it had accepted by then. */
  refusals: listOf(z.object({ call, jobsBefore: count, checkpoints: listOf(name) }), { max: MAX_EVENTS }),
  jobs: listOf(Job, { max: MAX_JOBS * MAX_TURNS }),
  uploads: listOf(Picture.extend({ call, name }), { max: 1_000 }),
  assets: listOf(z.object({ id: name, job: name }), { max: 200 }),
  /** The calls during which the server or the registry answered a request. */
  served: listOf(count, { max: MAX_EVENTS }),
  pictures: PictureEvidence.optional(),
  /** What was asked for that the witness does not serve, as "GET /internal/logs". */
  refusedRoutes: listOf(name, { max: MAX_REFUSED_ROUTES }).optional(),
});
export type Evidence = z.infer<typeof Evidence>;

export function emptyEvidence(): Evidence {
  return {
    stats: [],
    checkpoints: [],
    otherModels: [],
    queues: [],
    searches: [],
    refusals: [],
    jobs: [],
    uploads: [],
    assets: [],
    served: [],
  };
}

const Call = z.object({
  role: z.literal("tool"),
  /** As it was sent back to the provider. The first release did not store it. */
  id: z.string().optional(),
  /** The function that the model called, and its arguments as JSON text. */
  function: name,
  arguments: z.string(),
  /** The tool it reached for, behind any router. Null for reading the catalog or a description. */
  tool: name.nullable(),
  action: name.nullable(),
  assetId: name.nullable(),
  ok: z.boolean(),
  text: z.string(),
  repairs: listOf(name),
  /** Those that are named in the workspace's files that the call was given. */
  checkpointsInFiles: listOf(name, { max: MAX_CHECKPOINTS_IN_FILES }).optional(),
});
export type Call = z.infer<typeof Call>;

/** An agent program's own request to ComfyUI. `text` is the answer, and `times` counts the repeats of a read. */
const AgentRequest = z.object({
  role: z.literal("request"),
  method: name,
  path: name,
  body: z.string(),
  status: count,
  text: z.string(),
  times: count,
});
export type AgentRequest = z.infer<typeof AgentRequest>;

const Turn = z.discriminatedUnion("role", [
  z.object({ role: z.enum(["system", "user", "nudge", "retry", "stderr", "remark"]), text: z.string() }),
  AgentRequest,
  z.object({ role: z.literal("assistant"), text: z.string(), reasoning: z.string().optional() }),
  Call,
]);
export type Turn = z.infer<typeof Turn>;

/** The model's own doing: the attempt is scored on what it had done. */
const MODEL_CAUSES = [
  "round_limit",
  "time_limit",
  "context_overflow",
  "output_limit",
  "unparsable_call",
  "call_as_text",
  "empty_reply",
  "looping",
  "agent_failed",
] as const;
export type ModelCause = (typeof MODEL_CAUSES)[number];

/** How the detail of an outage starts where the tool server is what broke. The first release wrote it so too. */
export const TOOL_SERVER = "the tool server";

const Ending = z.object({
  cause: z.enum(["answered", ...MODEL_CAUSES, "outage", "not_offered"]),
  detail: note,
  /** The end of a broken tool server's standard error. */
  stderr: z.string().max(MAX_STDERR).optional(),
});
export type Ending = z.infer<typeof Ending>;

/** Null is unknown, never zero. */
const Usage = z.object({ inputTokens: amount.nullable(), outputTokens: amount.nullable(), cost: amount.nullable() });
export type Usage = z.infer<typeof Usage>;

const Milestone = z.object({ name, met: z.boolean() });
export type Milestone = z.infer<typeof Milestone>;

export const VERDICTS = ["PASS", "PARTIAL", "FAIL", "ERROR", "NOT_OFFERED"] as const;
const Verdict = z.object({
  verdict: z.enum(VERDICTS),
  score: z.literal([0, 1, 2]).nullable(),
  reason: note,
  /** The conditions of the check, in order, where its suite states them. */
  milestones: listOf(Milestone, { max: 32 }).optional(),
  /** Where a task asks for several things: the part of them that is right. */
  share: amount.max(1).optional(),
});
export type Verdict = z.infer<typeof Verdict>;

export const ParamValue = z.union([z.string(), z.number(), z.boolean()]);
/** A suite folder's values take up to 4,000 characters in one draw. */
const DrawnValue = z.union([z.string().max(4_096), z.number(), z.boolean()]);

export const Attempt = z.object({
  id: z.uuid(),
  scenario: ScenarioId,
  task: z.object({
    prompt: z.string(),
    /** The messages of the later turns. */
    followUps: listOf(z.string(), { max: MAX_TURNS }).optional(),
    params: dictionaryOf(z.string(), DrawnValue, { max: 64 }),
  }),
  transcript: listOf(Turn, { max: MAX_EVENTS }),
  finalAnswer: z.string().max(MAX_ANSWER),
  /** In a picture task, how each turn ended. `finalAnswer` is then the last one's reply. */
  turns: listOf(z.object({ reply: z.string().max(MAX_ANSWER), ending: Ending }), { max: MAX_TURNS }).optional(),
  evidence: Evidence,
  ending: Ending,
  rounds: count.max(1_000),
  nudges: count.max(1_000),
  /** The model's own time: inference, without renders, loading or retries. */
  seconds: amount,
  usage: Usage,
  servedBy: listOf(name, { max: 32 }),
  result: Verdict,
});
export type Attempt = z.infer<typeof Attempt>;

/**
 * `tool`, or `tool:action` for one action of it. Once its length is known to be short, every entry is read, so that a
 * profile's author hears of every mistake.
 */
export const ToolPatterns = z.array(z.unknown()).max(200).pipe(z.array(name));

/**
 * A surface's profile as it applies to one suite: each scenario's family is the tools that serve it, and one without a
 * family is not offered. All of it is in a cohort's key, so a new field must have no default.
 */
export const Profile = z.object({
  families: dictionaryOf(ScenarioId, ToolPatterns, { max: MAX_SCENARIOS }),
  helpers: ToolPatterns.default([]),
  moves: z.strictObject({ regenerate: name.optional(), stage: name.optional() }).default({}),
  allow: ToolPatterns,
  refuseArguments: ToolPatterns.default([]),
  /** Each attempt has a folder, and these arguments are paths inside it. */
  workspace: z.strictObject({ pathArguments: ToolPatterns }).optional(),
  /** An agent program plays, which may also reach the server without these tools. */
  agent: z.literal(true).optional(),
});
export type Profile = z.infer<typeof Profile>;

/** A function as a model is shown it. */
const ToolSpec = z.object({
  name: z.string(),
  description: z.string(),
  parameters: dictionaryOf(z.string(), z.unknown()),
});
export type ToolSpec = z.infer<typeof ToolSpec>;

/** Parameters that nest deeper than a record may are kept as JSON text. */
const StoredToolSpec = ToolSpec.extend({ parameters: z.union([ToolSpec.shape.parameters, z.string()]) });

const SurfaceInfo = z.object({
  name,
  version: name.nullable(),
  toolTextHash: name,
  profile: Profile,
  descriptions: dictionaryOf(name, z.string(), { max: MAX_TOOLS }),
  /** The first release did not store them. */
  tools: listOf(StoredToolSpec, { max: MAX_TOOLS }).optional(),
});
export type SurfaceInfo = z.infer<typeof SurfaceInfo>;

const Sampling = z.object({
  temperature: z.number().nullable(),
  contextTokens: count.nullable(),
  maxOutputTokens: count.nullable(),
  maxOutputField: name.nullable(),
  extra: JsonObject.refine((extra) => JSON.stringify(extra).length <= 2_000),
});
export type Sampling = z.infer<typeof Sampling>;

const ModelInfo = z.object({
  name: name.min(1),
  api: z.enum(["ollama", "openai", "baseline", "imported", "agent"]),
  provider: name.nullable(),
  providerVersion: name.nullable(),
  tier: name,
  digest: name.nullable(),
  family: name.nullable(),
  parameterSize: name.nullable(),
  quantization: name.nullable(),
  loadedBytes: amount.nullable(),
  vramBytes: amount.nullable(),
  /** As sent, after any change that the provider asked for. */
  sampling: Sampling,
});
export type ModelInfo = z.infer<typeof ModelInfo>;

const ServerInfo = z.object({
  kind: z.enum(["real", "sandbox"]),
  version: name.nullable(),
  gpu: name.nullable(),
  vramBytes: amount.nullable(),
  checkpoint: name,
  registry: z.enum(["comfy", "sandbox", "custom"]),
});
export type ServerInfo = z.infer<typeof ServerInfo>;

const Limits = z.object({ maxRounds: count, timeoutMs: count, maxNudges: count });
export type Limits = z.infer<typeof Limits>;

export const ManifestTask = z.object({
  id: ScenarioId,
  level: z.literal([1, 2, 3]),
  turns: count.min(1).max(MAX_TURNS),
  params: dictionaryOf(name, listOf(ParamValue, { min: 1 })),
  /** What the last turn needs and the server lacks, and the listing that would hold it, where that is known. */
  impossible: name.min(1).optional(),
  listing: name.optional(),
});
export type ManifestTask = z.infer<typeof ManifestTask>;

/** All that scoring needs of a suite folder. All of it is in a cohort's key, so a new field must have no default. */
export const Manifest = z
  .object({
    manifestVersion: z.literal(1),
    digest: z.hash("sha256"),
    tasks: listOf(ManifestTask, { min: 1, max: MAX_SCENARIOS }),
  })
  .refine(({ tasks }) => new Set(tasks.map(({ id }) => id)).size === tasks.length, { error: "a task appears twice" })
  .refine(({ tasks }) => tasks.reduce((sum, { turns }) => sum + turns, 0) <= MAX_SUITE_TURNS, {
    error: `a suite has at most ${MAX_SUITE_TURNS} turns in all`,
  })
  .refine((manifest) => JSON.stringify(manifest).length <= MAX_MANIFEST_LENGTH, {
    error: `a suite's ids and parameters take at most ${MAX_MANIFEST_LENGTH} characters`,
  });
export type Manifest = z.infer<typeof Manifest>;

/** All of a record that is known before its first attempt. */
export const RecordHead = z.object({
  recordVersion: z.literal(RECORD_VERSIONS),
  suite: ScenarioId.default(FIRST_SUITE_NAME),
  /** A suite folder has the start of its digest here, and a manifest. */
  suiteVersion: z.union([count, z.string().regex(/^[0-9a-f]{12}$/)]),
  manifest: Manifest.optional(),
  checksVersion: count,
  arenaVersion: name.nullable(),
  /** Names the trial. A resumed trial keeps it, and its higher revision supersedes the lower. */
  id: z.uuid(),
  revision: count.min(1),
  /** Equal for trials that one model played under the same requested conditions. */
  plan: name,
  startedAt: z.iso.datetime(),
  seed: count.max(MAX_SEED),
  scenarios: listOf(ScenarioId, { max: MAX_SCENARIOS }),
  /** Its tracks were played under the early stop. Sizes that were not reached have no attempt. */
  earlyStop: z.literal(true).optional(),
  model: ModelInfo,
  server: ServerInfo,
  surface: SurfaceInfo,
  limits: Limits,
});
export type RecordHead = z.infer<typeof RecordHead>;

export const RunRecord = RecordHead.extend({ attempts: listOf(Attempt, { min: 1, max: MAX_SCENARIOS }) })
  .refine(({ attempts }) => new Set(attempts.map(({ scenario }) => scenario)).size === attempts.length, {
    error: "a scenario appears twice",
  })
  .refine(({ attempts }) => attempts.flatMap(({ evidence }) => evidence.jobs).length <= MAX_RECORD_JOBS, {
    error: `a record has at most ${MAX_RECORD_JOBS} jobs`,
  })
  .refine(({ model, surface }) => (model.api === "agent") === (surface.profile.agent === true), {
    error: "its model and its profile disagree on whether an agent program played",
  });
export type RunRecord = z.infer<typeof RunRecord>;
