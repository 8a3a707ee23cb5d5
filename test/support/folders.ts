import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { PNG } from "pngjs";
import { onTestFinished } from "vitest";
import { PNG_FORMAT } from "../../core/comfy/picture-parts.ts";
import { txt2img } from "../../core/comfy/workflows.ts";
import { playAttempt } from "../../core/players/play.ts";
import { scriptedModel } from "../../core/players/scripted.ts";
import { drawTask } from "../../core/tasks/suite.ts";
import { openArena, ROOT, scratch } from "./arena.ts";
import { node, save } from "./scripts.ts";

export const EXAMPLE = join(ROOT, "suites/studio");

/** Both are 24 x 16. */
export const JPEG = Buffer.from(
  "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAFA3PEY8MlBGQUZaVVBfeMiCeG5uePWvuZHI////////////////////////////////////////////////////2wBDAVVaWnhpeOuCguv/////////////////////////////////////////////////////////////////////////wAARCAAQABgDASIAAhEBAxEB/8QAFQABAQAAAAAAAAAAAAAAAAAAAAL/xAAUEAEAAAAAAAAAAAAAAAAAAAAA/8QAFQEBAQAAAAAAAAAAAAAAAAAAAAP/xAAUEQEAAAAAAAAAAAAAAAAAAAAA/9oADAMBAAIRAxEAPwCAE1wAH//Z",
  "base64",
);
export const WEBP = Buffer.from(
  "UklGRj4AAABXRUJQVlA4IDIAAADQAgCdASoYABAAP3Ggxlk0q6ejsAgCkC4JQBadBaSAAP7QyuqjscnP1K366KP/bAAAAA==",
  "base64",
);

/** Both are 3 frames of 24 x 16, with the comment SECRET. */
export const MP4 = Buffer.from(
  "AAAAHGZ0eXBpc29tAAACAGlzb21pc28ybXA0MQAAAAhmcmVlAAAAYG1kYXSCSYNCAAFwAPYAOCQcGEoAADBgAAAGl///owYBBfxoAIYAQJLwAUAAAAxgAAAARv//M+gL/oVT/4cAAIYAQJKcAE7gAANgAAAwX//qjP//vj///9UXI7gAAAAC/m1vb3YAAABsbXZoZAAAAAAAAAAAAAAAAAAAA+gAAAF3AAEAAAEAAAAAAAAAAAAAAAABAAAAAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAIAAAIvdHJhawAAAFx0a2hkAAAAAwAAAAAAAAAAAAAAAQAAAAAAAAF3AAAAAAAAAAAAAAAAAAAAAAABAAAAAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAAAAQAAAAAAYAAAAEAAAAAAAJGVkdHMAAAAcZWxzdAAAAAAAAAABAAABdwAAAAAAAQAAAAABp21kaWEAAAAgbWRoZAAAAAAAAAAAAAAAAAAAQAAAABgAVcQAAAAAAC1oZGxyAAAAAAAAAAB2aWRlAAAAAAAAAAAAAAAAVmlkZW9IYW5kbGVyAAAAAVJtaW5mAAAAFHZtaGQAAAABAAAAAAAAAAAAAAAkZGluZgAAABxkcmVmAAAAAAAAAAEAAAAMdXJsIAAAAAEAAAESc3RibAAAAI5zdHNkAAAAAAAAAAEAAAB+dnAwOQAAAAAAAAABAAAAAAAAAAAAAAAAAAAAAAAYABAASAAAAEgAAAAAAAAAAQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAABj//wAAABR2cGNDAQAAAAAKggICAgAAAAAAFGJ0cnQAAAAAAAAHVQAAAAAAAAAYc3R0cwAAAAAAAAABAAAAAwAACAAAAAAUc3RzcwAAAAAAAAABAAAAAQAAABxzdHNjAAAAAAAAAAEAAAABAAAAAwAAAAEAAAAgc3RzegAAAAAAAAAAAAAAAwAAACAAAAAbAAAAHQAAABRzdGNvAAAAAAAAAAEAAAAsAAAAW3VkdGEAAABTbWV0YQAAAAAAAAAhaGRscgAAAAAAAAAAbWRpcmFwcGwAAAAAAAAAAAAAAAAmaWxzdAAAAB6pY210AAAAFmRhdGEAAAABAAAAAFNFQ1JFVA==",
  "base64",
);
export const WEBM = Buffer.from(
  "GkXfo59ChoEBQveBAULygQRC84EIQoKEd2VibUKHgQJChYECGFOAZwEAAAAAAAHnEU2bdLpNu4tTq4QVSalmU6yBoU27i1OrhBZUrmtTrIHGTbuMU6uEElTDZ1OsggEJTbuMU6uEHFO7a1OsggHR7AEAAAAAAABZAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAVSalmoCrXsYMPQkBNgIRMYXZmV0GETGF2ZkSJiEB3cAAAAAAAFlSua76uAQAAAAAAADXXgQFzxYgAAAAAAAAAAZyBACK1nIN1bmSIgQCGhVZfVlA5g4EBI+ODhAdzWUDghrCBGLqBEBJUw2fRc3OZY8CAZ8iTRaOHQ09NTUVOVESHhlNFQ1JFVHNzsmPAi2PFiAAAAAAAAAABZ8ihRaOIRFVSQVRJT05Eh5MwMDowMDowMC4zNzUwMDAwMDAAH0O2de3ngQCjpIEAAICCSYNCAAFwAPYAOCQcGEoAADBgAAAGl///owYBBfxoAKOfgQB9AIYAQJLwAUAAAAxgAAAARv//M+gL/oVT/4cAAKOhgQD6AIYAQJKcAE7gAANgAAAwX//qjP//vj///9UXI7gAHFO7a5G7j7OBALeK94EB8YIBX/CBAw==",
  "base64",
);

export function png(shade, width = 32, height = 32) {
  return PNG.sync.write({ width, height, data: Buffer.alloc(width * height * 4, Buffer.from([shade, 9, 9, 255])) });
}

/** A PNG with one more chunk, after its header. */
export function pngWith(type, ...parts) {
  const chunk = PNG_FORMAT.wrap(type, Buffer.concat(parts.map((part) => Buffer.from(part))));
  return Buffer.concat([png(1).subarray(0, 33), chunk, png(1).subarray(33)]);
}

export function boat(change) {
  const settings = { checkpoint: "sandbox.safetensors", prompt: "a boat", width: 64, height: 64, steps: 2, seed: 1 };
  return { ...txt2img({ ...settings, ...change }), 7: save("6") };
}

export const enlarged = (image, scale_by = 2) => ({
  1: node("LoadImage", { image }),
  2: node("ImageScaleBy", { image: ["1", 0], upscale_method: "nearest-exact", scale_by }),
  3: save("2"),
});

/** A task of one turn. Its message speaks of the seed, which is therefore not free. */
export const BOAT = { "boat/task.md": "Render a boat. Use seed 1.", "boat/solution.json": boat() };

/** A suite folder that holds `files`, by path. An object is written as JSON. */
export function suiteFolder(files, name = "studio") {
  const folder = join(scratch(), name);
  mkdirSync(folder);
  for (const [path, content] of Object.entries(files)) {
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), isRaw ? content : JSON.stringify(content, null, 2));
  }
  return folder;
}

/** Plays a folder's first task with one script for each turn. */
export async function playFolder(files, scripts, typed = {}) {
  const { context, close } = await openArena({ suite: suiteFolder(files), ...typed });
  onTestFinished(close);
  const model = scriptedModel("baseline:test", (_briefing, turn) => [scripts].flat()[turn]());
  return playAttempt(context, model, drawTask(context.suite, context.suite.scenarios[0], 1, ""), randomUUID());
}
