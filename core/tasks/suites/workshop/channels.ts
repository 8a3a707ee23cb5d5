import { between, shuffled } from "../../random.ts";
import { drawLoras, drawShot } from "./draw.ts";
import { blank, combineMasks, type Hand, paste, type Sheet, sheet } from "./hand.ts";
import { order, workshopTask } from "./task.ts";
import { node, type Wire } from "./wires.ts";
import { loraText, settingsText } from "./wording.ts";

const CHANNELS = ["red", "green", "blue"] as const;
type Channel = (typeof CHANNELS)[number];

interface Study {
  /** ImageBlend's "difference" drops what is below zero. */
  isOneSided?: boolean;
  grey?: { of: "largest" | "smallest"; times: number };
  /** What goes in red, green and blue. */
  packed?: ("grey" | "plain" | "styled")[];
  isInverted?: boolean;
}

const blend = (image1: Wire, image2: Wire, blend_mode: string): Wire =>
  node("ImageBlend", { image1, image2, blend_factor: 1, blend_mode });
const channelOf = (image: Wire, channel: Channel): Wire => node("ImageToMask", { image, channel });
const asImage = (mask: Wire): Wire => node("MaskToImage", { mask });

const add = (a: Wire, b: Wire): Wire => combineMasks(a, b, "add");
const subtract = (a: Wire, b: Wire): Wire => combineMasks(a, b, "subtract");
const EXTREMES = {
  largest: (a: Wire, b: Wire): Wire => add(a, subtract(b, a)),
  smallest: (a: Wire, b: Wire): Wire => subtract(a, subtract(a, b)),
};

export const channels = workshopTask({
  id: "channels",
  level: 3,
  title: "Map what a LoRA changes, and pack the maps into channels, over four turns",
  turns: 4,
  make(random) {
    const [shot, [lora]] = [drawShot(random, { width: 128, height: 96 }), drawLoras(random)];
    const [fromPlain, fromStyled] = shuffled(random, CHANNELS) as [Channel, Channel];
    const times = between(random, 2, 3);

    const build = (hand: Hand, { isOneSided, grey, packed, isInverted }: Study): Sheet => {
      const [plain, styled] = [[], [lora]].map((loras) => hand.render({ ...shot, loras }).wire) as [Wire, Wire];
      const down = blend(plain, styled, "difference");
      // One of the two is 0, so a screen adds them.
      const apart = isOneSided ? down : blend(down, blend(styled, plain, "difference"), "screen");
      const gapIn = (channel: Channel): Wire => {
        const [one, other] = [channelOf(plain, channel), channelOf(styled, channel)];
        return hand.way === "plain" ? channelOf(apart, channel) : add(subtract(one, other), subtract(other, one));
      };
      const pack = (masks: Wire[]): Sheet => {
        const tinted = masks.map((mask, index) => {
          const colour = blank(shot, 0xff0000 >> (8 * index));
          return hand.way === "custom"
            ? paste(blank(shot, 0), colour, { x: 0, y: 0 }, mask).wire
            : blend(asImage(mask), colour.wire, "multiply");
        });
        return sheet(
          tinted.reduce((under, over) => blend(under, over, "screen")),
          shot,
        );
      };
      if (!grey) return hand.way === "plain" ? sheet(apart, shot) : pack(CHANNELS.map(gapIn));
      const extreme = CHANNELS.map(gapIn).reduce(EXTREMES[grey.of]);
      const level = Array.from({ length: grey.times }, () => extreme).reduce(add);
      if (!packed) return sheet(asImage(level), shot);
      const own = channelOf(styled, fromStyled);
      const maps = {
        grey: level,
        plain: channelOf(plain, fromPlain),
        styled: isInverted ? node("InvertMask", { mask: own }) : own,
      };
      return pack(packed.map((name) => maps[name]));
    };
    const second: Study = { grey: { of: "largest", times } };
    const third: Study = { ...second, packed: ["grey", "plain", "styled"], isInverted: true };
    const fourth: Study = { ...third, grey: { of: "smallest", times: times + 1 }, packed: ["styled", "plain", "grey"] };
    return {
      turns: [
        order<Study>(
          `I want to see what a LoRA changes. Render the settings below twice: plain, and with ${loraText(lora)}. Save ` +
            `only a map in which each channel of each pixel is the absolute difference between the two.\n${settingsText(shot)}`,
          build,
          {},
          { "one direction only": { isOneSided: true }, grey: second },
        ),
        order<Study>(
          `That is hard to read. Make the map grey: each pixel's level is the largest of its three channels' differences, times ${times}, and at most white.`,
          build,
          second,
          {
            "the smallest": { grey: { of: "smallest", times } },
            "not multiplied": { grey: { of: "largest", times: 1 } },
          },
        ),
        order<Study>(
          `Now pack three maps into one picture. Its red channel is that grey level. Its green is the plain render's ${fromPlain} ` +
            `channel. Its blue is the LoRA render's ${fromStyled} channel, inverted.`,
          build,
          third,
          { "not inverted": { isInverted: false }, "the renders swapped": { packed: ["grey", "styled", "plain"] } },
        ),
        order<Study>(
          `Two corrections to the grey level: take the smallest of the three differences, and times ${times + 1} in place of ${times}. ` +
            "Also, our engine reads BGR, so swap the packed picture's red and blue.",
          build,
          fourth,
          { "the old factor": { grey: { of: "smallest", times } }, "not swapped": { packed: third.packed } },
        ),
      ],
    };
  },
});
