import { z } from "zod";
import { choicesOf } from "../../comfy/classes.ts";
import { viewPath } from "../../comfy/client.ts";
import { embeddedJson, isPng } from "../../comfy/embedded.ts";
import { pictureOfFile } from "../../comfy/picture-file.ts";
import { bitmapOf } from "../../comfy/png.ts";
import { choicesText, directAction, number, type ToolContext, ToolFailure } from "./action.ts";
import { fitWorkflow, listAssets, UNKNOWN_SIZE } from "./assets.ts";
import { offeredClass } from "./nodes.ts";

const MAX_PATCH = 8;

async function inputNames({ comfy }: ToolContext): Promise<string[]> {
  return choicesOf((await offeredClass("LoadImage", comfy))?.input.required?.image) ?? [];
}

/** An input file, or else a saved one. */
async function fetchImage(filename: string, context: ToolContext): Promise<Uint8Array> {
  for (const type of ["input", "output"]) {
    const response = await context.comfy.request(viewPath({ filename, subfolder: "", type }));
    if (response.ok) return new Uint8Array(await response.arrayBuffer());
  }
  const valid = async (): Promise<string> => {
    const saved = (await listAssets(context)).map((asset) => asset.filename);
    return choicesText("file names", [...(await inputNames(context)), ...saved]);
  };
  throw new ToolFailure("No input or saved image has that file name.", { valid });
}

async function describe(filename: string, context: ToolContext): Promise<Record<string, unknown>> {
  const bytes = await fetchImage(filename, context);
  const has_transparency = bitmapOf(bytes)?.data.some((value, index) => index % 4 === 3 && value < 255);
  const { width, height, frames } = pictureOfFile(bytes) ?? {};
  return { filename, width, height, frames, has_transparency, note: width ? undefined : UNKNOWN_SIZE };
}

export const listInputs = directAction({}, async (_args, context) => ({
  files: await Promise.all((await inputNames(context)).map((filename) => describe(filename, context))),
}));

export const imageSize = directAction({ filename: z.string() }, ({ filename }, context) => describe(filename, context));

const PLACE = number.int().min(0);
const SIDE = number.int().min(1).max(MAX_PATCH).default(1);

/** A model sees no picture, so this is how it can find out what a node really does. */
export const imagePixels = directAction(
  { filename: z.string(), x: PLACE, y: PLACE, width: SIDE, height: SIDE },
  async ({ filename, x, y, width, height }, context) => {
    const bitmap = bitmapOf(await fetchImage(filename, context));
    if (!bitmap) throw new ToolFailure("Only a PNG's pixels can be read. Save this picture with a job first.");
    if (x + width > bitmap.width || y + height > bitmap.height)
      throw new ToolFailure(`That is outside the picture, which is ${bitmap.width} x ${bitmap.height}.`);
    const at = (column: number, row: number): number[] => {
      const start = 4 * ((y + row) * bitmap.width + x + column);
      return [...bitmap.data.subarray(start, start + 4)];
    };
    return {
      rows: Array.from({ length: height }, (_, row) => Array.from({ length: width }, (_, column) => at(column, row))),
    };
  },
);

export const embeddedWorkflow = directAction({ filename: z.string() }, async ({ filename }, context) => {
  const bytes = await fetchImage(filename, context);
  const workflow = embeddedJson(bytes, "prompt");
  if (workflow) return fitWorkflow({ filename, workflow }, context);
  const editor = embeddedJson(bytes, "workflow");
  if (editor) return { filename, workflow_in_editor_format: editor };
  throw new ToolFailure(isPng(bytes) ? "That picture holds no workflow." : "Only a PNG's workflow can be read.");
});
