import { createHash } from "node:crypto";
import { z } from "zod";
import { type ApiGraph, type FileRef, History, imagesOf, viewPath } from "../../comfy/client.ts";
import { pictureOfFile } from "../../comfy/picture-file.ts";
import { MAX_RESULT_CHARS } from "../surface.ts";
import { action, choicesText, number, type Tool, type ToolContext, ToolFailure } from "./action.ts";

interface Asset {
  asset_id: string;
  prompt_id: string;
  filename: string;
  workflow: ApiGraph;
}

/** Every saved image in the history, newest first. */
export async function listAssets({ comfy }: ToolContext): Promise<Asset[]> {
  const history = Object.entries(await comfy.get("/history", History));
  return history.reverse().flatMap(([prompt_id, entry]) =>
    imagesOf(entry)
      .filter((file) => file.type === "output")
      .map(({ filename }) => ({
        asset_id: `a_${createHash("sha256")
          .update(prompt_id + filename)
          .digest("hex")
          .slice(0, 8)}`,
        prompt_id,
        filename,
        workflow: entry.prompt[2],
      })),
  );
}

const SEE_ASSETS = 'get_image with action "list_assets" gives them.';
export const UNKNOWN_SIZE = "The size of this kind of file cannot be read.";
const NO_IMAGES = "No job has saved an image yet.";

export async function findAsset(id: string, context: ToolContext): Promise<Asset> {
  const assets = await listAssets(context);
  const asset = assets.find(({ asset_id }) => asset_id === id);
  if (asset) return asset;
  const ids = assets.map(({ asset_id, filename }) => `${asset_id} (for ${filename})`);
  throw new ToolFailure("No asset has that asset_id.", {
    hint: SEE_ASSETS,
    valid: async () => choicesText("asset_id values", ids, NO_IMAGES),
  });
}

/** A result with a workflow that is too long to show, and need not be written out again, is shown without it. */
export function fitWorkflow(result: Record<string, unknown>, { drafts }: ToolContext): Record<string, unknown> {
  if (!drafts || JSON.stringify(result).length <= MAX_RESULT_CHARS) return result;
  return { ...result, workflow: "Too long to show. edit_workflow can change it by its job's prompt_id." };
}

async function download(filename: string, context: ToolContext): Promise<Blob> {
  const file: FileRef = { filename, subfolder: "", type: "output" };
  const response = await context.comfy.request(viewPath(file));
  if (response.ok) return response.blob();
  const saved = async (): Promise<string[]> => (await listAssets(context)).map((asset) => asset.filename);
  throw new ToolFailure("No saved image has that file name.", {
    hint: SEE_ASSETS,
    valid: async () => choicesText("file names", await saved(), NO_IMAGES),
  });
}

async function measure(filename: string, context: ToolContext): Promise<Record<string, unknown>> {
  const picture = pictureOfFile(new Uint8Array(await (await download(filename, context)).arrayBuffer()));
  if (!picture) return { filename, note: UNKNOWN_SIZE };
  return { filename, width: picture.width, height: picture.height, frames: picture.frames };
}

export const get_image: Tool = {
  summary: "The images that finished jobs saved, called assets.",
  actions: {
    list_assets: action(
      "Gives assets, newest first, each with asset_id, prompt_id and filename.",
      { limit: number.int().min(1).default(10) },
      async ({ limit }, context) => {
        const assets = (await listAssets(context)).slice(0, limit).map(({ workflow: _, ...asset }) => asset);
        return { count: assets.length, assets };
      },
    ),
    asset_metadata: action(
      "Gives one asset with the workflow that made it.",
      { asset_id: z.string() },
      async ({ asset_id }, context) => fitWorkflow({ ...(await findAsset(asset_id, context)) }, context),
    ),
    view: action("Gives an asset's width and height.", { asset_id: z.string() }, async ({ asset_id }, context) =>
      measure((await findAsset(asset_id, context)).filename, context),
    ),
    get: action("Gives a saved file's width and height.", { filename: z.string() }, ({ filename }, context) =>
      measure(filename, context),
    ),
    list_outputs: action("Gives the saved files' names.", {}, async (_args, context) => ({
      files: (await listAssets(context)).map((asset) => asset.filename),
    })),
  },
};

export const upload_image: Tool = {
  summary: "Stage a saved image as an input, so that a workflow can start from it.",
  actions: {
    stage: action(
      "Gives the name to use as img2img's image_path, or as a LoadImage node's image.",
      { filename: z.string().describe("a saved image's file name, not an asset_id") },
      async ({ filename }, context) => {
        const form = new FormData();
        form.set("image", await download(filename, context), filename);
        const response = await context.comfy.request("/upload/image", { method: "POST", body: form });
        if (!response.ok) throw new ToolFailure(await response.text());
        return context.comfy.parse(response, z.object({ name: z.string() }));
      },
    ),
  },
};
