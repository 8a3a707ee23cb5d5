import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { tinyCheckpoint } from "../core/comfy/checkpoint.ts";
import { kitFiles } from "../core/comfy/kit.ts";
import { save } from "../core/store/results/files.ts";
import { SetupError } from "../core/system/errors.ts";
import type { Terminal } from "./terminal.ts";

async function writeModel(path: string, bytes: Buffer): Promise<void> {
  if (!existsSync(path)) return save(path, bytes);
  if (!bytes.equals(await readFile(path)))
    throw new SetupError(
      `${path} exists with other contents, and is left untouched. Move it away, and run this again.`,
    );
}

export async function checkpoint(terminal: Terminal, file: string): Promise<void> {
  if (!file.endsWith(".safetensors"))
    throw new SetupError("The file's name must end in .safetensors, or ComfyUI will not load it.");
  const bytes = tinyCheckpoint();
  await writeModel(file, bytes);
  terminal.say(`Wrote ${file} (${bytes.length} bytes). It belongs in ComfyUI's models/checkpoints folder.`);
}

export async function kit(terminal: Terminal, models: string): Promise<void> {
  const isComfyItself = existsSync(join(models, "models", "checkpoints"));
  if (isComfyItself)
    throw new SetupError(`${models} holds the models folder. Name that one: ${join(models, "models")}`);
  for (const file of kitFiles()) {
    const [path, bytes] = [join(models, file.path), file.make()];
    await writeModel(path, bytes);
    terminal.say(`${path} (${bytes.length} bytes)`);
  }
  terminal.say("The kit is in place. `comfy-arena doctor --suite workshop` tries it.");
}
