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
import { addTask } from "../core/store/suites/add.ts";
import { SetupError } from "../core/system/errors.ts";
import { suiteCalled } from "../core/tasks/suites/catalog.ts";
import type { Terminal } from "./terminal.ts";

export async function check(terminal: Terminal, suite: string, typed: Typed): Promise<void> {
  const settings = parseSettings({ ...typed, suite }, terminal.env);
  const progress = { ...printProgress(terminal.io.stdout), say: terminal.say };
  const audits = await interruptibly((signal) => checkSuite(settings, { progress, signal }));
  if (audits.some(({ problems }) => problems.length > 0)) terminal.exitCode = 1;
}

export async function add(terminal: Terminal, suite: string, name: string, { from }: { from: string }): Promise<void> {
  const { folder, inputs, customNodes, rounded } = await addTask(suite, name, from);
  terminal.say(
    `Wrote task.md and solution.json in ${folder}. Reword task.md as you would ask for it, but keep every value.`,
  );
  if (inputs.length > 0)
    terminal.say(`Still needed in ${join(folder, "files")}, from ComfyUI's input folder: ${inputs.join(", ")}`);
  if (rounded.length > 0)
    terminal.say(
      `Past 2^53, ${rounded.join(" and ")} lost digits. The task is sound, but its picture is another than yours.`,
    );
  const quoted = (text: string): string => (/^[\w./,-]+$/.test(text) ? text : `"${text}"`);
  const allow = customNodes.length > 0 ? ` --allow-nodes ${quoted(customNodes.join())}` : "";
  if (allow) terminal.say(`It uses nodes that run only if you name them, and trust a model with them:${allow}`);
  const path = quoted(suiteCalled(suite) ? `./${suite}` : suite);
  terminal.say(`Play it with: comfy-arena run --suite ${path} --models baseline:oracle${allow}`);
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
