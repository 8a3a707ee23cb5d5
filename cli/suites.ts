import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { kitFiles } from "../core/comfy/kit.ts";
import { checkSuite } from "../core/run/check-suite.ts";
import { interruptibly } from "../core/run/interrupt.ts";
import type { Typed } from "../core/run/options.ts";
import { printProgress } from "../core/run/progress.ts";
import { parseSettings } from "../core/run/settings.ts";
import { save } from "../core/store/results/files.ts";
import { SetupError } from "../core/system/errors.ts";
import type { Terminal } from "./terminal.ts";

export async function check(terminal: Terminal, suite: string, typed: Typed): Promise<void> {
  const settings = parseSettings({ ...typed, suite }, terminal.env);
  const progress = { ...printProgress(terminal.io.stdout), say: terminal.say };
  const audits = await interruptibly((signal) => checkSuite(settings, { progress, signal }));
  if (audits.some(({ problems }) => problems.length > 0)) terminal.exitCode = 1;
}

export async function kit(terminal: Terminal, models: string): Promise<void> {
  const isComfyItself = existsSync(join(models, "models", "checkpoints"));
  if (isComfyItself)
    throw new SetupError(`${models} holds the models folder. Name that one: ${join(models, "models")}`);
  for (const file of kitFiles()) {
    const [path, bytes] = [join(models, file.path), file.make()];
    if (existsSync(path) && !bytes.equals(await readFile(path)))
      throw new SetupError(
        `${path} exists with other contents, and is left untouched. Move it away, and run this again.`,
      );
    if (!existsSync(path)) await save(path, bytes);
    terminal.say(`${path} (${bytes.length} bytes)`);
  }
  terminal.say("The kit is in place. `comfy-arena doctor --suite workshop` tries it.");
}
