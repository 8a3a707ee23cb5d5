import type { AskedPicture } from "../../record/schema.ts";
import { plural } from "../../record/text.ts";
import type { Problem } from "../finding.ts";

/** How something that was saved differs from what was asked in all but its pixels: as a clip, or by being one. */
export function describeClipMismatch(made: AskedPicture, asked: AskedPicture): Problem {
  if (!made.clip || !asked.clip) {
    if (made.clip) return `is a clip (.${made.clip.format}), and a still picture was asked`;
    return asked.clip && `is a still picture, and a clip (.${asked.clip.format}) was asked`;
  }
  const [{ format, fps, sound }, wanted] = [made.clip, asked.clip];
  if (format !== wanted.format) return `is saved as .${format}, and .${wanted.format} was asked`;
  if (made.frames !== asked.frames) return `has ${plural(made.frames ?? 0, "frame")}, and should have ${asked.frames}`;
  // People save stills as animations of one frame, which has no rate to see.
  if (fps !== wanted.fps && asked.frames !== 1) return `has ${fps} frames a second, and ${wanted.fps} was asked`;
  if (sound === wanted.sound) return undefined;
  if (!sound) return "has no sound, and the reference has";
  return wanted.sound ? "has another sound track than the reference" : "has sound, and the reference has none";
}
