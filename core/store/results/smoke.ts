import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { conform } from "../../record/json.ts";
import { SmokeResult } from "../../record/smoke.ts";
import { SetupError } from "../../system/errors.ts";
import { exclusively, readJson, saveJson, type Warn } from "./files.ts";

export const SMOKE_FILE = "panel-smoke.json";

/** Undefined if the file is missing or damaged. */
export function readSmoke(out: string, warn: Warn): Promise<SmokeResult[] | undefined> {
  return readJson(join(out, SMOKE_FILE), (value) => conform(z.array(SmokeResult), value, "it"), warn);
}

/** A model's new result replaces its old one. */
export function keepSmoke(out: string, results: SmokeResult[], warn: Warn): Promise<void> {
  return exclusively(out, async () => {
    const path = join(out, SMOKE_FILE);
    const earlier = await readSmoke(out, warn);
    if (!earlier && existsSync(path)) throw new SetupError(`Move ${path} away, and run again.`);
    const others = (earlier ?? []).filter(({ model }) => !results.some((result) => result.model === model));
    await saveJson(path, [...others, ...results]);
  });
}
