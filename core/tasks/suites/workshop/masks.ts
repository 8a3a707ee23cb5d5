import { between, pick } from "../../random.ts";
import { drawLogo, drawPhoto, drawPrompts, drawShot, sourceOf } from "./draw.ts";
import {
  type Box,
  blank,
  combineMasks,
  decode,
  encode,
  encodeText,
  type Hand,
  load,
  type Point,
  paste,
  type Sheet,
  type Size,
  sheet,
  solidMask,
  VAE,
  WHITE,
} from "./hand.ts";
import { order, workshopTask } from "./task.ts";
import { node, type Wire } from "./wires.ts";
import { boxText, settingsText } from "./wording.ts";

// Level 2: work on a part of a picture.

const PHOTO = { width: 192, height: 128 };

export function boxMask(hand: Hand, size: Size, box: Box): Wire {
  if (hand.way !== "plain")
    return node("ImageToMask", { image: paste(blank(size, 0), blank(box, WHITE), box).wire, channel: "red" });
  return combineMasks(solidMask(size, 0), solidMask(box), "add", box);
}

export const inpaint = workshopTask({
  id: "inpaint",
  level: 2,
  title: "Inpaint a rectangle",
  make(random) {
    const shot = drawShot(random, PHOTO);
    const box = {
      x: between(random, 16, 56, 8),
      y: between(random, 16, 32, 8),
      width: between(random, 96, 120, 8),
      height: 80,
    };
    const grow = pick(random, [0, 16]);
    const message =
      `In the input file photo.png, inpaint the rectangle ${boxText(box)}. Encode the whole photo with ComfyUI's ` +
      `VAE Encode (for Inpainting), with a hard mask of that rectangle and grow_mask_by ${grow}, and sample it at a ` +
      "denoise of 1. Then put just that rectangle of the result back into the original photo, so that every pixel " +
      `outside it stays as it was, and save that.\n${settingsText(shot, "size")}`;
    const build = (hand: Hand, values: { box: Box; pastes: boolean; denoise: number }): Sheet => {
      const [photo, mask] = [load("photo.png", PHOTO), boxMask(hand, PHOTO, values.box)];
      const latent = node("VAEEncodeForInpaint", { pixels: photo.wire, vae: VAE, mask, grow_mask_by: grow });
      const painted = decode(hand.sample(shot, latent, values.denoise), PHOTO);
      if (!values.pastes) return painted;
      if (hand.way === "plain") return paste(photo, painted, { x: 0, y: 0 }, mask);
      return paste(photo, hand.crop(painted, values.box), values.box);
    };
    const slips = {
      "not put back": { pastes: false },
      "8 pixels off": { box: { ...box, x: box.x + 8 } },
      "a denoise of 0.8": { denoise: 0.8 },
    };
    return {
      pictures: { "photo.png": sourceOf(drawPhoto(random, PHOTO)) },
      turns: [order(message, build, { box, pastes: true, denoise: 1 }, slips)],
    };
  },
});

export const outpaint = workshopTask({
  id: "outpaint",
  level: 2,
  title: "Outpaint two sides",
  make(random) {
    const [shot, size] = [drawShot(random), { width: 128, height: 96 }];
    const [across, down] = [pick(random, ["left", "right"]), pick(random, ["top", "bottom"])];
    const [wider, higher, feathering] = [pick(random, [48, 64]), pick(random, [16, 32]), pick(random, [16, 24, 32])];
    const message =
      `Extend the input file photo.png by ${wider} pixels on the ${across} and ${higher} at the ${down}. Pad it ` +
      `with ComfyUI's Pad Image for Outpainting, at a feathering of ${feathering}. Encode the padded picture with the ` +
      "ordinary VAE Encode, and make the pad's mask the latent's noise mask. Sample at a denoise of 1, and save the " +
      `whole decoded picture.\n${settingsText(shot, "size")}`;
    const build = (hand: Hand, values: { across: string; feathering: number }): Sheet => {
      const sides = { left: 0, top: 0, right: 0, bottom: 0, [values.across]: wider, [down]: higher };
      const pad = node("ImagePadForOutpaint", {
        image: load("photo.png", size).wire,
        ...sides,
        feathering: values.feathering,
      });
      const padded = sheet(pad, { width: size.width + wider, height: size.height + higher });
      return decode(
        hand.sample(shot, node("SetLatentNoiseMask", { samples: encode(padded), mask: pad.at(1) })),
        padded,
      );
    };
    const slips = {
      "the other side": { across: across === "left" ? "right" : "left" },
      "no feathering": { feathering: 0 },
    };
    return {
      pictures: { "photo.png": sourceOf(drawPhoto(random, size)) },
      turns: [order(message, build, { across, feathering }, slips)],
    };
  },
});

export const regions = workshopTask({
  id: "regions",
  level: 2,
  title: "Give regions their own prompts",
  make(random) {
    const [whole = "", left = "", right = ""] = drawPrompts(random, 3);
    const shot = drawShot(random, { ...PHOTO, prompt: whole });
    const [cut, strength] = [pick(random, [64, 80, 112, 128]), pick(random, [1.5, 2])];
    const message =
      "Render one picture from three positive prompts that are combined, not concatenated. The prompt below covers " +
      `the whole picture. "${left}" covers the left ${cut} pixels, and "${right}" all the rest, both over the full ` +
      `height. Give those two by area conditioning, not by masks, each at strength ${strength}.\n${settingsText(shot)}`;
    const build = (hand: Hand, values: { left: string; right: string; strength: number }): Sheet => {
      const area = (text: string, x: number, width: number): Wire => {
        const inputs = { conditioning: encodeText(text), y: 0, strength: values.strength };
        if (hand.way === "plain") return node("ConditioningSetArea", { ...inputs, x, width, height: shot.height });
        return node("ConditioningSetAreaPercentage", {
          ...inputs,
          x: x / shot.width,
          width: width / shot.width,
          height: 1,
        });
      };
      const parts = [encodeText(whole), area(values.left, 0, cut), area(values.right, cut, shot.width - cut)];
      const positive = (hand.way === "plain" ? parts : parts.toReversed()).reduce((conditioning_1, conditioning_2) =>
        node("ConditioningCombine", { conditioning_1, conditioning_2 }),
      );
      return decode(hand.sample(shot, hand.empty(shot), 1, positive), shot);
    };
    const slips = { "sides swapped": { left: right, right: left }, "strength 1": { strength: 1 } };
    return { turns: [order(message, build, { left, right, strength }, slips)] };
  },
});

export const overlay = workshopTask({
  id: "overlay",
  level: 2,
  title: "Composite by an alpha channel",
  make(random) {
    const size = { width: pick(random, [96, 112]), height: pick(random, [64, 80]) };
    const logo = drawLogo(random, size);
    const [fromRight, fromBottom] = [between(random, 17, 30), between(random, 4, 12)];
    const message =
      "Lay the input file logo.png over photo.png, blended by the logo's own transparency. Resize neither. Leave " +
      `${fromRight} pixels between the logo file's right edge and the photo's, and ${fromBottom} between their ` +
      "bottom edges. Save the result, which is opaque.";
    const at = { x: PHOTO.width - size.width - fromRight, y: PHOTO.height - size.height - fromBottom };
    const build = (hand: Hand, values: { at: Point; isInverted: boolean }): Sheet => {
      const [photo, over] = [load("photo.png", PHOTO), load("logo.png", size)];
      // A loaded mask is 1 where the picture is transparent.
      const clear =
        hand.way === "custom" ? node("LoadImageMask", { image: "logo.png", channel: "alpha" }) : over.wire.at(1);
      if (hand.way === "advanced")
        return paste(photo, paste(over, hand.crop(photo, { ...size, ...at }), { x: 0, y: 0 }, clear), at);
      return paste(photo, over, values.at, values.isInverted ? node("InvertMask", { mask: clear }) : clear);
    };
    const slips = {
      "the mask as it loads": { isInverted: false },
      "2 pixels off": { at: { x: at.x + 2, y: at.y + 2 } },
    };
    return {
      pictures: { "photo.png": sourceOf(drawPhoto(random, PHOTO)), "logo.png": sourceOf(logo) },
      turns: [order(message, build, { at, isInverted: true }, slips)],
    };
  },
});
