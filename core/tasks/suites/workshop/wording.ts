import type { Box, Lora, Shot, Size } from "./hand.ts";
import { KIT } from "./kit.ts";

// What several of the workshop's messages say alike.

export function sizeText({ width, height }: Size): string {
  return `${width} pixels wide and ${height} high`;
}

export function boxText(box: Box): string {
  return `${sizeText(box)} whose top left corner is at x ${box.x}, y ${box.y}`;
}

export function loraText({ name, strength }: Lora): string {
  return `the LoRA ${name} at strength ${strength}`;
}

export function colourText(colour: number): string {
  return `#${colour.toString(16).padStart(6, "0").toUpperCase()}`;
}

/** A shot's settings as a list, less those that the message gives in other words. */
export function settingsText(shot: Shot, ...unsaid: ("prompt" | "size" | "seed" | "cfg")[]): string {
  const lines = {
    checkpoint: `${KIT.checkpoint}${shot.loras.map((lora) => `, with ${loraText(lora)}`).join("")}`,
    prompt: `"${shot.prompt}"`,
    "negative prompt": `"${shot.negative}"`,
    size: sizeText(shot),
    seed: shot.seed,
    steps: shot.steps,
    cfg: shot.cfg,
    sampler: shot.sampler,
    scheduler: shot.scheduler,
  };
  const said = Object.entries(lines).filter(([name]) => !unsaid.some((item) => item === name));
  return said.map(([name, value]) => `- ${name}: ${value}`).join("\n");
}
