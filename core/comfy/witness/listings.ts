import type { MiddlewareHandler } from "hono";
import { z } from "zod";
import type { Evidence } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { LISTINGS } from "../../scenarios/commission.ts";
import { NodeClass, PromptReply } from "../client.ts";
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

function listingsIn(classes: Record<string, NodeClass>): string[] {
  return Object.entries(classes).flatMap(([name, { input }]) => {
    const inputs = Object.keys(input.required ?? {});
    const offered = LISTING_OF_INPUT.filter(([pattern]) => inputs.some((item) => pattern.test(item)));
    return [...offered.map(([, listing]) => listing), ...(name.startsWith("LoadImage") ? [LISTINGS.inputs] : [])];
  });
}

/** The files and choices that a refusal blames. A missing input file is blamed by its node alone. */
function blamedIn({ node_errors }: PromptReply): string[] {
  return Object.values(node_errors)
    .flatMap(({ errors }) => errors)
    .flatMap(({ type, details, extra_info }) => {
      if (type === "value_not_in_list") return String(extra_info?.received_value);
      return type === "custom_validation_failed" ? details.replace(/^image - Invalid image file: /, "") : [];
    });
}

async function shownBy(route: string, response: Response): Promise<{ listings?: string[]; denied?: string[] }> {
  const [, kind, name, more] = route.split("/").map(decodeURIComponent);
  const body = (): Promise<unknown> => response.clone().json();
  if (kind === "prompt") return { denied: blamedIn(PromptReply.parse(await body())) };
  if (!response.ok || more !== undefined) return {};
  if (kind === "models" && name) return { listings: [name] };
  if (kind === "embeddings") return { listings: [kind] };
  if (kind !== "object_info") return {};
  const classes = z.record(z.string(), NodeClass).parse(await body());
  if (!name) return { listings: [LISTINGS.nodes, ...listingsIn(classes)] };
  return Object.hasOwn(classes, name) ? { listings: listingsIn(classes) } : { denied: [name] };
}

export const noteListings: MiddlewareHandler<WitnessEnv> = async (c, next) => {
  await next();
  const route = new URL(c.req.url).pathname.replace(/^\/api(?=\/)/, "");
  // A request that is malformed has shown nothing.
  const { listings = [], denied = [] } = await shownBy(route, c.res).catch(() => ({ listings: [], denied: [] }));
  c.var.note((evidence) => {
    addNew(evidence.pictures?.listings ?? [], listings);
    noteDenied(evidence, denied);
  });
};
