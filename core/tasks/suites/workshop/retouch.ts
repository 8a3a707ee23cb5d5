import { between, drawColour, pick } from "../../random.ts";
import { drawPhoto, sourceOf } from "./draw.ts";
import { type Box, framed, type Hand, load, type Point, paste, type Sheet } from "./hand.ts";
import { order, workshopTask } from "./task.ts";
import { boxText, colourText } from "./wording.ts";

const PHOTO = { width: 192, height: 128 };
const BADGE = { width: 80, height: 48 };

interface Edit {
  crop: Box;
  zoom: number;
  isMirrored?: boolean;
  /** The badge's top left corner, in the picture before any frame. It may be left of the picture. */
  badge?: Point;
  isBadgeMirrored?: boolean;
  turn?: "clockwise" | "anticlockwise";
  frame?: { thickness: number; colour: number };
}

function edited(hand: Hand, { crop, zoom, isMirrored, badge, isBadgeMirrored, turn, frame }: Edit): Sheet {
  const size = { width: crop.width * zoom, height: crop.height * zoom };
  let picture = hand.scale(hand.crop(load("photo.png", PHOTO), crop), size, "nearest-exact");
  if (isMirrored) picture = hand.mirror(picture);
  if (badge) {
    const [whole, hidden] = [load("badge.png", BADGE), Math.max(0, -badge.x)];
    const turned = isBadgeMirrored ? hand.mirror(whole) : whole;
    const shown = hidden
      ? hand.crop(turned, { x: hidden, y: 0, width: BADGE.width - hidden, height: BADGE.height })
      : turned;
    picture = paste(picture, shown, { x: badge.x + hidden, y: badge.y });
  }
  if (turn) picture = hand.turn(picture, turn === "clockwise");
  return frame ? framed(picture, frame.thickness, frame.colour) : picture;
}

export const retouch = workshopTask({
  id: "retouch",
  level: 3,
  title: "Crop, stamp, mirror and correct a photo over five turns",
  turns: 5,
  make(random) {
    const crop = {
      x: between(random, 21, 45),
      y: between(random, 17, 33),
      width: between(random, 83, 97),
      height: between(random, 57, 69),
    };
    const badge = { x: 2 * between(random, 5, 12), y: 2 * between(random, 7, 20) };
    const [wider, higher] = [between(random, 9, 17), between(random, 5, 13)];
    const frame = { thickness: between(random, 3, 7, 2), colour: drawColour(random) };
    const hidden = 2 * between(random, 6, 12);

    const first: Edit = { crop, zoom: 2 };
    const second = { ...first, badge };
    const mirrored = { ...badge, x: 2 * crop.width - BADGE.width - badge.x };
    const third = { ...second, isMirrored: true, badge: mirrored };
    // What shows on the left of a mirrored picture is the photo's right.
    const larger = { ...crop, y: crop.y - higher, width: crop.width + wider, height: crop.height + higher };
    const fourth = { ...third, crop: larger, badge: { x: mirrored.x + 2 * wider, y: badge.y + 2 * higher } };
    const trim = (badge.x + hidden) / 2;
    const trimmed = { ...larger, x: larger.x + trim, width: larger.width - trim };
    const turn = pick(random, ["clockwise", "anticlockwise"] as const);
    const fifth = { crop: trimmed, zoom: 2, turn, badge: { x: -hidden, y: fourth.badge.y }, frame };
    return {
      pictures: { "photo.png": sourceOf(drawPhoto(random, PHOTO)), "badge.png": sourceOf(drawPhoto(random, BADGE)) },
      turns: [
        order<Edit>(
          `From the input file photo.png, cut out the rectangle ${boxText(crop)}. Enlarge it 2 times with the nearest-exact method.`,
          edited,
          first,
          { "a pixel off": { crop: { ...crop, x: crop.x + 1 } }, "not enlarged": { zoom: 1 } },
        ),
        order<Edit>(
          `Paste the input file badge.png on that, at its own size, with its top left corner at x ${badge.x}, y ${badge.y} of the enlarged picture.`,
          edited,
          second,
          { "twice as far in": { badge: { x: 2 * badge.x, y: 2 * badge.y } }, "no badge": { badge: undefined } },
        ),
        order<Edit>(
          "Mirror the picture left to right. The badge must stay readable: it goes on covering the same part of the " +
            "photo, but is not mirrored itself.",
          edited,
          third,
          { "the badge mirrored": { isBadgeMirrored: true }, "the badge left behind": { badge } },
        ),
        order<Edit>(
          `The cut was too tight. Show more of photo.png: ${wider} more of its columns on what is now the picture's left, and ` +
            `${higher} more of its rows at the top, enlarged and mirrored like the rest. The badge keeps covering the same part of the photo.`,
          edited,
          fourth,
          { "the other side": { crop: { ...larger, x: crop.x - wider } }, "the badge not moved": { badge: mirrored } },
        ),
        order<Edit>(
          "Undo the mirroring, and nothing else: the badge still covers the same part of the photo, and is still readable. " +
            `Then turn the whole picture, badge and all, a quarter ${turn}. Cut ${2 * trim} pixels off what is then its ` +
            `${turn === "clockwise" ? "top" : "bottom"}, through the badge if need be. Last, add a frame ` +
            `around it, ${frame.thickness} pixels thick on every side, in ${colourText(frame.colour)}.`,
          edited,
          fifth,
          {
            "the other way round": { turn: turn === "clockwise" ? "anticlockwise" : "clockwise" },
            "the whole badge": { badge: { ...fifth.badge, x: 0 } },
            "a white frame": { frame: { ...frame, colour: 0xffffff } },
          },
        ),
      ],
    };
  },
});
