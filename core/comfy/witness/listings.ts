import type { MiddlewareHandler } from "hono";
import { z } from "zod";
import type { Evidence } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { deniedClass, LISTINGS } from "../../tasks/task-spec.ts";
import { choicesOf } from "../classes.ts";
import { NodeClass, PromptReply } from "../client.ts";
import { IMAGE_LOADERS } from "./guard.ts";
import { addNew, type WitnessEnv } from "./state.ts";

// What an attempt was shown of the server's stock. Only that entitles it to say that something is missing.

const MAX_DENIED = 24;
const MAX_DENIED_NAME = 120;

/** The listing that a loader's input offers as its choices. */
const LISTING_OF_INPUT: [RegExp, string][] = [
  [/^ckpt_name$/, "checkpoints"],
  [/^lora_name$/, "loras"],
  [/^vae_name$/, "vae"],
  [/^unet_name$/, "diffusion_models"],
  [/^clip_name\d?$/, "text_encoders"],
  [/^clip_name$/, "clip_vision"],
  [/^control_net_name$/, "controlnet"],
  [/^style_model_name$/, "style_models"],
  [/^model_name$/, "upscale_models"],
  [/^(sampler_name|scheduler)$/, LISTINGS.samplers],
];

export function noteDenied({ pictures }: Evidence, names: string[]): void {
  if (!pictures) return;
  addNew(
    pictures.denied,
    names.map((name) => cut(name, MAX_DENIED_NAME)),
  );
  pictures.denied.splice(0, pictures.denied.length - MAX_DENIED);
}

interface Shown {
  listings?: string[];
  denied?: string[];
}

function findInputListings(inputs: string[]): string[] {
  return LISTING_OF_INPUT.filter(([pattern]) => inputs.some((name) => pattern.test(name))).map(
    ([, listing]) => listing,
  );
}

function findClassListings(classes: Record<string, NodeClass>): string[] {
  return Object.entries(classes).flatMap(([name, { input }]) =>
    IMAGE_LOADERS.includes(name) ? LISTINGS.inputs : findInputListings(Object.keys(input.required ?? {})),
  );
}

/** The files and choices that a refusal blames, and the lists that it offers in their place. */
function shownByRefusal({ node_errors }: PromptReply): Shown {
  const errors = Object.values(node_errors).flatMap((node) => node.errors);
  const choices = errors.filter(({ type }) => type === "value_not_in_list").map(({ extra_info }) => extra_info);
  const files = errors.flatMap(({ details }) => details.match(/^image - Invalid image file: (.*)/s)?.[1] ?? []);
  return {
    listings: findInputListings(
      choices.filter((info) => choicesOf(info?.input_config)).map((info) => String(info?.input_name)),
    ),
    denied: [...choices.map((info) => String(info?.received_value)), ...files],
  };
}

async function shownBy({ pathname, searchParams }: URL, response: Response): Promise<Shown> {
  const route = pathname.replace(/^(\/api)?(\/experiment)?(?=\/)/, "");
  const [, kind, name, more] = route.split("/").map(decodeURIComponent);
  const body = (): Promise<unknown> => response.clone().json();
  if (kind === "prompt") return shownByRefusal(PromptReply.parse(await body()));
  if (!response.ok || more !== undefined) return {};
  if (kind === "models" && name) return { listings: [name] };
  if (kind === "embeddings") return { listings: [kind] };
  if (kind !== "object_info") return {};
  // A search reads every class, but shows the model none of their choices.
  if (!name && searchParams.has("search")) return { listings: [LISTINGS.nodes] };
  const classes = z.record(z.string(), NodeClass).parse(await body());
  if (!name) return { listings: [LISTINGS.nodes, ...findClassListings(classes)] };
  return Object.hasOwn(classes, name) ? { listings: findClassListings(classes) } : { denied: [deniedClass(name)] };
}

export const noteListings: MiddlewareHandler<WitnessEnv> = async (c, next) => {
  await next();
  // A request that is malformed has shown nothing.
  const { listings = [], denied = [] } = await shownBy(new URL(c.req.url), c.res).catch((): Shown => ({}));
  c.var.note((evidence) => {
    addNew(evidence.pictures?.listings ?? [], listings);
    noteDenied(evidence, denied);
  });
};
