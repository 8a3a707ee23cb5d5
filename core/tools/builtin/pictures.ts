import { z } from "zod";
import { choicesOf } from "../../comfy/classes.ts";
import { viewPath } from "../../comfy/client.ts";
import { embeddedJson } from "../../comfy/embedded.ts";
import { sizeOfFile } from "../../comfy/picture-file.ts";
import { action, choicesText, type ToolContext, ToolFailure } from "./action.ts";
import { assetsOf } from "./assets.ts";
import { offeredClass } from "./nodes.ts";

async function inputNames({ comfy }: ToolContext): Promise<string[]> {
  return choicesOf((await offeredClass("LoadImage", comfy))?.input.required?.image) ?? [];
}

/** An input file, or else a saved one. */
async function bytesOf(filename: string, context: ToolContext): Promise<Uint8Array> {
  for (const type of ["input", "output"]) {
    const response = await context.comfy.request(viewPath({ filename, subfolder: "", type }));
    if (response.ok) return new Uint8Array(await response.arrayBuffer());
  }
  const valid = async (): Promise<string> => {
    const saved = (await assetsOf(context)).map((asset) => asset.filename);
    return choicesText("file names", [...(await inputNames(context)), ...saved]);
  };
  throw new ToolFailure("No input or saved image has that file name.", { valid });
}

export const listInputs = action("Gives the input files, with their sizes.", {}, async (_args, context) => {
  const describe = async (filename: string) => ({ filename, ...sizeOfFile(await bytesOf(filename, context)) });
  return { files: await Promise.all((await inputNames(context)).map(describe)) };
});

export const imageSize = action("Gives a file's size.", { filename: z.string() }, async ({ filename }, context) => ({
  filename,
  ...sizeOfFile(await bytesOf(filename, context)),
}));

export const embeddedWorkflow = action(
  "Gives the graph that a PNG holds.",
  { filename: z.string() },
  async ({ filename }, context) => {
    const bytes = await bytesOf(filename, context);
    const workflow = embeddedJson(bytes, "prompt");
    if (workflow) return { filename, workflow };
    const editor = embeddedJson(bytes, "workflow");
    if (editor) return { filename, workflow_in_editor_format: editor };
    throw new ToolFailure("That picture holds no workflow.");
  },
);
