import { checkBounds, dictionary, fields, freeForm, list, SCALAR } from "./bounds.ts";
import {
  MAX_ANSWER,
  MAX_CHECKPOINTS_IN_FILES,
  MAX_JOB_IMAGES,
  MAX_JOBS,
  MAX_NAME,
  MAX_PICTURE_GRAPH_NODES,
  MAX_REFUSED_ROUTES,
  MAX_SCENARIOS,
  MAX_STDERR,
  MAX_SUITE_TURNS,
  MAX_TURNS,
} from "./schema.ts";

// The most that a new upload may hold. What is already stored is held to the schema alone. Each maximum lies above
// what a runner writes, this release's or an earlier one's: raise one freely, and lower none.

/** Of a payload, counted before it is parsed. Graphs are the densest part, and take at most half of a record. */
export const UPLOAD_DOCUMENT = { values: 500_000, containers: 160_000, numberedKeys: 50_000, layoutKeys: 100_000 };

/** Of one listing of files, and of one search's packs. The runner trims a longer one. */
export const MAX_LISTED_FILES = 30_000;
export const MAX_FOUND_PACKS = 2_000;

/** A message that fits its share is not cut, and a suite of one turn has the whole payload for its share. */
const MESSAGE = 3_750_000;
/** All of a surface's descriptions take 600,000 bytes at most. */
const TOOL_TEXT = 1_200_000;
const NOTE = 2_000;
/** The longest path, and the longest name in a folder, that file systems allow. */
const PATH = 4_096;
const FILE_NAME = 300;
/** A turn has up to 100 rounds with 5 retries each and 200 calls, or an agent's 200 writes and 500 reads. */
const EVENTS = 1_250 * MAX_TURNS;
const TOOLS = 20_000;
const PATTERNS = list(200, MAX_NAME);

/** Names each field that is no list or text, so that it is not taken for an unknown one. */
function scalars(...names: string[]): Record<string, number> {
  return Object.fromEntries(names.map((name) => [name, SCALAR]));
}

function names(...keys: string[]): Record<string, number> {
  return Object.fromEntries(keys.map((key) => [key, MAX_NAME]));
}

const PICTURE = { ...scalars("width", "height"), pixels: MAX_NAME };

/** The witness takes no graph over 400,000 bytes. */
const GRAPH_NODE = fields({
  class_type: MAX_NAME,
  inputs: dictionary(4_000, PATH, freeForm({ values: 200_000, text: 400_000 })),
  outputs: list(1_000, MAX_NAME),
});

const SAVED_IMAGE = fields({
  ...PICTURE,
  ...names("node", "type"),
  filename: FILE_NAME,
  nearest: list(MAX_TURNS, fields({ ...scalars("largest", "mean", "asked"), region: list(4, SCALAR) })),
});

const JOB = fields({
  ...names("id", "status"),
  ...scalars("call", "turn", "seen"),
  graph: dictionary(MAX_PICTURE_GRAPH_NODES, MAX_NAME, GRAPH_NODE),
  images: list(MAX_JOB_IMAGES, SAVED_IMAGE),
  loaded: dictionary(MAX_PICTURE_GRAPH_NODES, MAX_NAME, fields(PICTURE)),
  parting: NOTE,
});

const DEVICE = fields({ name: MAX_NAME, ...scalars("free", "total") });

const EVIDENCE = fields({
  stats: list(32, fields({ devices: list(16, DEVICE), ...scalars("ramFree", "ramTotal") })),
  checkpoints: list(MAX_LISTED_FILES, PATH),
  otherModels: list(MAX_LISTED_FILES, PATH),
  queues: list(EVENTS, fields(scalars("running", "pending"))),
  searches: list(24, fields({ query: MAX_NAME, packs: list(MAX_FOUND_PACKS, fields(names("id", "name"))) })),
  refusals: list(EVENTS, fields({ ...scalars("call", "jobsBefore"), checkpoints: list(16, MAX_NAME) })),
  // A hub keeps a row for each job's id.
  jobs: list(MAX_JOBS * MAX_TURNS, JOB, MAX_JOBS * MAX_SUITE_TURNS),
  uploads: list(1_000, fields({ ...PICTURE, call: SCALAR, name: MAX_NAME })),
  assets: list(200, fields(names("id", "job"))),
  served: list(EVENTS, SCALAR),
  pictures: fields({
    given: list(MAX_JOB_IMAGES, fields({ ...PICTURE, name: MAX_NAME })),
    asked: list(MAX_TURNS, list(MAX_JOB_IMAGES, fields(PICTURE))),
    listings: list(1_000, MAX_NAME),
    denied: list(32, MAX_NAME),
  }),
  refusedRoutes: list(MAX_REFUSED_ROUTES, MAX_NAME),
});

/** The fields of every role. */
const TURN = fields({
  ...names("role", "function", "tool", "action", "assetId", "method", "path"),
  ...scalars("ok", "status", "times"),
  id: MESSAGE,
  text: MESSAGE,
  reasoning: MESSAGE,
  arguments: MESSAGE,
  body: MESSAGE,
  repairs: list(16, MAX_NAME),
  checkpointsInFiles: list(MAX_CHECKPOINTS_IN_FILES, MAX_NAME),
});

const ENDING = fields({ cause: MAX_NAME, detail: NOTE, stderr: MAX_STDERR });

/** A suite folder has up to 32 params with 100 values each, and one draw takes up to 4,000 characters. */
const PARAMS = 64;
const PARAM_VALUE = 4_096;

const ATTEMPT = fields({
  ...names("id", "scenario"),
  ...scalars("rounds", "nudges", "seconds"),
  task: fields({
    prompt: MESSAGE,
    followUps: list(MAX_TURNS, MESSAGE),
    params: dictionary(PARAMS, MAX_NAME, PARAM_VALUE),
  }),
  transcript: list(EVENTS, TURN),
  finalAnswer: MAX_ANSWER,
  turns: list(MAX_TURNS, fields({ reply: MAX_ANSWER, ending: ENDING })),
  evidence: EVIDENCE,
  ending: ENDING,
  usage: fields(scalars("inputTokens", "outputTokens", "cost")),
  servedBy: list(32, MAX_NAME),
  result: fields({
    verdict: MAX_NAME,
    score: SCALAR,
    reason: NOTE,
    milestones: list(32, fields({ name: MAX_NAME, met: SCALAR })),
  }),
});

const PROFILE = fields({
  families: dictionary(MAX_SCENARIOS, MAX_NAME, PATTERNS),
  helpers: PATTERNS,
  moves: fields(names("regenerate", "stage")),
  allow: PATTERNS,
  refuseArguments: PATTERNS,
  workspace: fields({ pathArguments: PATTERNS }),
  agent: SCALAR,
});

const TOOL = fields({ name: PATH, description: TOOL_TEXT, parameters: freeForm({ values: 300_000, text: TOOL_TEXT }) });

const SURFACE = fields({
  ...names("name", "version", "toolTextHash"),
  profile: PROFILE,
  descriptions: dictionary(TOOLS, MAX_NAME, TOOL_TEXT),
  tools: list(TOOLS, TOOL),
});

const MODEL = fields({
  ...names("name", "api", "provider", "providerVersion", "tier", "digest", "family", "parameterSize", "quantization"),
  ...scalars("loadedBytes", "vramBytes"),
  sampling: fields({
    ...scalars("temperature", "contextTokens", "maxOutputTokens"),
    maxOutputField: MAX_NAME,
    extra: freeForm({ values: NOTE, text: NOTE }),
  }),
});

const MANIFEST_TASK = fields({
  ...names("id", "impossible", "listing"),
  ...scalars("level", "turns"),
  params: dictionary(PARAMS, MAX_NAME, list(200, PARAM_VALUE)),
});

export const RECORD_MAXIMA = fields({
  ...names("suite", "suiteVersion", "arenaVersion", "id", "plan", "startedAt"),
  ...scalars("recordVersion", "checksVersion", "revision", "seed"),
  manifest: fields({ manifestVersion: SCALAR, digest: MAX_NAME, tasks: list(MAX_SCENARIOS, MANIFEST_TASK) }),
  scenarios: list(MAX_SCENARIOS, MAX_NAME),
  model: MODEL,
  server: fields({ ...names("kind", "version", "gpu", "checkpoint", "registry"), vramBytes: SCALAR }),
  surface: SURFACE,
  limits: fields(scalars("maxRounds", "timeoutMs", "maxNudges")),
  attempts: list(MAX_SCENARIOS, ATTEMPT),
});

/** Room for what a later release adds without a new format, such as a field in every call. */
const UNKNOWN_FIELDS = freeForm({ values: 50_000, text: MESSAGE });

/** Takes a record as JSON.parse gave it. Throws a RecordError that names what is too large. */
export function checkMaxima(record: unknown): void {
  checkBounds(record, RECORD_MAXIMA, UNKNOWN_FIELDS);
}
