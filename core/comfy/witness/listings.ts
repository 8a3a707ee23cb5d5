import type { MiddlewareHandler } from "hono";
import { z } from "zod";
import type { Evidence } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { deniedIn } from "../../tasks/picture-checks/lack.ts";
import { deniedClass, LISTINGS } from "../../tasks/task-spec.ts";
import { choicesOf } from "../classes.ts";
import { NodeClass, PromptReply } from "../client.ts";
import { FILE_INPUTS } from "../media-nodes.ts";
import { findShownListings, type Reads, type SeenCall, type ServedList } from "./shown.ts";
import { addNew, type WitnessEnv } from "./state.ts";

// What an attempt was shown of the server's stock. Only that entitles it to say that something is missing.

const MAX_DENIED = 24;
const MAX_DENIED_NAME = 120;

/** The listing that an input offers as its choices, by `Class.input`. The first that matches counts. */
const LISTING_OF_INPUT: [RegExp, string][] = [
  [/\.ckpt_name$/, "checkpoints"],
  [/\.lora_name$/, "loras"],
  [/\.vae_name$/, "vae"],
  [/\.unet_name$/, "diffusion_models"],
  [/^CLIPVisionLoader\.clip_name$/, "clip_vision"],
  [/\.clip_name\d?$/, "text_encoders"],
  [/\.control_net_name$/, "controlnet"],
  [/\.style_model_name$/, "style_models"],
  [/^UpscaleModelLoader\.model_name$/, "upscale_models"],
  [/^LatentUpscaleModelLoader\.model_name$/, "latent_upscale_models"],
  [/\.(sampler_name|scheduler)$/, LISTINGS.samplers],
];

export function noteDenied({ pictures }: Evidence, names: string[]): void {
  if (!pictures) return;
  addNew(
    pictures.denied,
    names.map((name) => cut(name, MAX_DENIED_NAME)),
  );
  pictures.denied.splice(0, pictures.denied.length - MAX_DENIED);
}

interface Served extends Partial<Reads> {
  denied?: string[];
}

function findListing(className: string, input: string): string | undefined {
  if (FILE_INPUTS.get(className) === input) return LISTINGS.inputs;
  return LISTING_OF_INPUT.find(([pattern]) => pattern.test(`${className}.${input}`))?.[1];
}

function listChoices(className: string, input: string, spec: unknown): ServedList[] {
  const listing = findListing(className, input);
  const names = listing && choicesOf(spec);
  return listing && names ? [{ listing, names, input }] : [];
}

/** The files and choices that a refusal blames, and the lists that it offers in their place. */
function readRefusal({ node_errors }: PromptReply): Served {
  const lists: ServedList[] = [];
  const denied: string[] = [];
  for (const { class_type = "", errors } of Object.values(node_errors)) {
    for (const { type, details, extra_info: info } of errors) {
      const file = details.match(/^\w+ - Invalid (?:image|video|audio) file: (.*)/s)?.[1];
      if (file !== undefined) denied.push(deniedIn(LISTINGS.inputs, file));
      if (type !== "value_not_in_list") continue;
      const input = String(info?.input_name);
      lists.push(...listChoices(class_type, input, info?.input_config));
      denied.push(deniedIn(findListing(class_type, input), String(info?.received_value)));
    }
  }
  return { lists, denied };
}

const Files = z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)]));

async function readServed({ pathname, searchParams }: URL, response: Response): Promise<Served> {
  const route = pathname.replace(/^(\/api)?(\/experiment)?(?=\/)/, "");
  const [, kind, name, more] = route.split("/").map(decodeURIComponent);
  const body = (): Promise<unknown> => response.clone().json();
  if (kind === "prompt") return readRefusal(PromptReply.parse(await body()));
  if (!response.ok || more !== undefined) return {};
  if (kind === "models" && name) return { lists: [{ listing: name, names: Files.parse(await body()) }] };
  if (kind === "embeddings") return { lists: [{ listing: kind, names: Files.parse(await body()) }] };
  if (kind !== "object_info") return {};
  const classes = z.record(z.string(), NodeClass).parse(await body());
  const names = Object.keys(classes);
  if (name && !names.includes(name)) return { denied: [deniedClass(name)] };
  const nodes = name ? [] : [{ listing: LISTINGS.nodes, names }];
  // The built-in tools' search reads every class, but shows none of their choices.
  if (!name && searchParams.has("search")) return { lists: nodes, classes: names.length };
  const choices = Object.entries(classes).flatMap(([className, { input }]) =>
    Object.entries(input.required ?? {}).flatMap(([inputName, spec]) => listChoices(className, inputName, spec)),
  );
  return { lists: [...nodes, ...choices], classes: names.length };
}

export interface ListingWatch {
  middleware: MiddlewareHandler<WitnessEnv>;
  /** After each tool call: notes the listings that its result showed. */
  noteResult(call: SeenCall): void;
}

/** An agent's own request shows it the whole answer. What a tool is served counts only once a result shows it. */
export function watchListings(evidence: Evidence): ListingWatch {
  const earlier = new Map<string, ServedList>();
  let reads: Reads = { lists: [], classes: 0 };
  const noteShown = (listings: string[]): void => addNew(evidence.pictures?.listings ?? [], listings);
  return {
    async middleware(c, next) {
      await next();
      // A request that is malformed has shown nothing.
      const served = await readServed(new URL(c.req.url), c.res).catch((): Served => ({}));
      const { lists = [], classes = 0, denied = [] } = served;
      c.var.note(() => noteDenied(evidence, denied));
      if (c.env.agent) return noteShown(lists.map(({ listing }) => listing));
      for (const list of lists) earlier.set(`${list.listing} ${list.input}`, list);
      c.var.note(() => {
        reads.lists.push(...lists);
        reads.classes += classes;
      });
    },
    noteResult(call) {
      const hasRead = reads.lists.length + reads.classes > 0;
      noteShown(
        findShownListings(hasRead ? reads : { ...reads, lists: [...earlier.values()], areEarlier: true }, call),
      );
      reads = { lists: [], classes: 0 };
    },
  };
}
