import { between, pick } from "../../random.ts";
import { drawPhoto, drawPrompts, drawShot, sourceOf } from "./draw.ts";
import { type Box, combineMasks, decode, encode, type Hand, load, type Sheet, sheet, solidMask } from "./hand.ts";
import { boxMask } from "./masks.ts";
import { order, workshopTask } from "./task.ts";
import { node, type Wire } from "./wires.ts";
import { boxText, settingsText } from "./wording.ts";

const PHOTO = { width: 192, height: 128 };
const FACTOR = 1.5;

interface Session {
  /** Where the second pass works. A latent keeps its noise mask, so that is the rectangle unless it is told otherwise. */
  finish?: "inside" | "outside" | "everywhere";
  isEnlarged?: boolean;
  opacity?: { inside: number; outside: number };
}

export const repaint = workshopTask({
  id: "repaint",
  level: 3,
  title: "Repaint, finish and cut out a part of a photo over five turns",
  turns: 5,
  make(random) {
    const [prompt = "", finishing = ""] = drawPrompts(random, 2);
    const shot = drawShot(random, { ...PHOTO, prompt, steps: between(random, 4, 6) });
    // On this grid, the rectangle is whole cells of the latent at both sizes.
    const box = {
      x: between(random, 16, 64, 16),
      y: between(random, 16, 32, 16),
      width: between(random, 80, 112, 16),
      height: 64,
    };
    // Each opacity gives one alpha of 255, whether it is rounded down or to the nearest.
    const [denoise, faint] = [between(random, 0.4, 0.6, 0.1), pick(random, [0.15, 0.35, 0.75])];

    const build = (hand: Hand, { finish, isEnlarged, opacity }: Session): Sheet => {
      const times = (value: number): number => value * (isEnlarged ? FACTOR : 1);
      const size = { width: times(PHOTO.width), height: times(PHOTO.height) };
      const scaled: Box = { x: times(box.x), y: times(box.y), width: times(box.width), height: times(box.height) };
      const inside = boxMask(hand, size, scaled);
      const masks = { inside, outside: node("InvertMask", { mask: inside }), everywhere: solidMask(size) };
      const masked = (samples: Wire, mask: Wire): Wire => node("SetLatentNoiseMask", { samples, mask });
      let latent = hand.sample(shot, masked(encode(load("photo.png", PHOTO)), boxMask(hand, PHOTO, box)), 0.8);
      if (isEnlarged) latent = hand.enlargeLatent(latent, PHOTO, FACTOR, "nearest-exact");
      if (finish) {
        // A composite has the mask of what it is laid on, which here is none.
        const bare = node("LatentComposite", {
          samples_to: hand.empty(size),
          samples_from: latent,
          x: 0,
          y: 0,
          feather: 0,
        });
        const start = finish === "everywhere" && hand.way === "custom" ? bare : masked(latent, masks[finish]);
        latent = hand.sample({ ...shot, prompt: finishing }, start, denoise);
      }
      const picture = decode(latent, size);
      if (!opacity) return picture;
      const clear = (where: keyof typeof opacity): Wire =>
        combineMasks(masks[where], solidMask(size, 1 - opacity[where]), "multiply");
      const alpha = combineMasks(clear("inside"), clear("outside"), "add");
      return sheet(node("JoinImageWithAlpha", { image: picture.wire, alpha }), size);
    };
    const third: Session = { finish: "outside", isEnlarged: true };
    const fifth: Session = { finish: "everywhere", opacity: { inside: 1, outside: faint } };
    return {
      pictures: { "photo.png": sourceOf(drawPhoto(random, PHOTO)) },
      turns: [
        order<Session>(
          `In the input file photo.png, repaint the rectangle ${boxText(box)}. Encode the whole photo with the ordinary ` +
            "VAE Encode, make a hard mask of the rectangle the latent's noise mask, and sample at a denoise of 0.8. " +
            `Save the whole decoded picture.\n${settingsText(shot, "size")}`,
          build,
          {},
          { "two passes": { finish: "inside" }, enlarged: { isEnlarged: true } },
        ),
        order<Session>(
          "Follow that with a finishing pass that reworks the whole picture. Sample the latent again, without decoding " +
            `it, with the prompt "${finishing}", a denoise of ${denoise}, and the other settings as before.`,
          build,
          { finish: "everywhere" },
          { "the mask left on the latent": { finish: "inside" }, "no second pass": { finish: undefined } },
        ),
        order<Session>(
          `Between the two passes, enlarge the latent ${FACTOR} times with the nearest-exact method. The rectangle grows ` +
            "with the picture. By a hard noise mask, the finishing pass is now to rework everything but the rectangle.",
          build,
          third,
          { "the mask not turned round": { finish: "inside" }, "no mask": { finish: "everywhere" } },
        ),
        order<Session>(
          `Deliver that as a PNG with an alpha channel: ${faint * 100}% opaque inside the rectangle, and fully opaque outside it. Change no colour.`,
          build,
          { ...third, opacity: { inside: faint, outside: 1 } },
          {
            "transparency for opacity": { opacity: { inside: 1 - faint, outside: 1 } },
            "no alpha": { opacity: undefined },
          },
        ),
        order<Session>(
          "Take back all of my third message. Keep the alpha channel, but swap the opacities inside and outside the rectangle.",
          build,
          fifth,
          {
            "the third message's mask": { finish: "outside" },
            "not swapped": { opacity: { inside: faint, outside: 1 } },
          },
        ),
      ],
    };
  },
});
