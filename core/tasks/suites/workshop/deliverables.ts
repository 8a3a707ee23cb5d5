import { between, shuffled } from "../../random.ts";
import { drawLogo, drawPhoto, sourceOf } from "./draw.ts";
import { type Hand, load, PLAIN, paste, type Sheet, type Size } from "./hand.ts";
import { order, workshopTask } from "./task.ts";
import { node } from "./wires.ts";

const STAMP = { width: 32, height: 16 };
const MARGIN = 3;
/** Width to height, and the size delivered. */
const CHANNELS = {
  shop: { ratio: [1, 1], width: 72, height: 72 },
  banner: { ratio: [2, 1], width: 128, height: 64 },
  story: { ratio: [2, 3], width: 64, height: 96 },
} as const;

const SHAPES = Object.entries(CHANNELS).map(([name, { ratio }]) => `${name} ${ratio.join(":")}`);
const SIZES = Object.entries(CHANNELS).map(([name, { width, height }]) => `${name} ${width} x ${height}`);
const RULES = `For each line of orders.csv that is not on hold, save one picture. Do these things to its input file, in this order:
1. If it is wider than high and goes to a story, or higher than wide and goes to a banner, turn it a quarter anticlockwise.
2. Crop it to the channel's shape (${SHAPES.join(", ")}, as width to height). Take the largest rectangle of exactly that shape in whole pixels, from the middle. Where the spare pixels do not halve evenly, cut the odd one from the right or the bottom.
3. Resize it with the bilinear method to the channel's size (${SIZES.join(", ")}).
4. If the input file itself is higher than wide, mirror the picture left to right.
5. Unless the line is paid, lay stamp.png over it, at its own size and with any transparency that it has, ${MARGIN} pixels from the edges: in the bottom right corner, or in the top right one for a story.`;

interface Line extends Size {
  file: string;
  channel: keyof typeof CHANNELS;
  status: string;
}

interface Slips {
  round: (spare: number) => number;
  statuses: string[];
  mirrors: boolean;
  isClockwise: boolean;
}

function deliver(hand: Hand, line: Line, { round, mirrors, isClockwise }: Slips): Sheet {
  const { ratio, ...size } = CHANNELS[line.channel];
  const file = load(line.file, line);
  const isAcross = (line.width - line.height) * (ratio[0] - ratio[1]) < 0;
  const whole = isAcross ? hand.turn(file, isClockwise) : file;
  const unit = Math.floor(Math.min(whole.width / ratio[0], whole.height / ratio[1]));
  const [width, height] = [unit * ratio[0], unit * ratio[1]];
  const box = { width, height, x: round((whole.width - width) / 2), y: round((whole.height - height) / 2) };
  const scaled = hand.scale(hand.crop(whole, box), size, "bilinear");
  const picture = mirrors && line.height > line.width ? hand.mirror(scaled) : scaled;
  if (line.status === "paid") return picture;
  const y = line.channel === "story" ? MARGIN : size.height - STAMP.height - MARGIN;
  const stamp = load("stamp.png", STAMP);
  return paste(
    picture,
    stamp,
    { x: size.width - STAMP.width - MARGIN, y },
    node("InvertMask", { mask: stamp.wire.at(1) }),
  );
}

export const deliverables = workshopTask({
  id: "deliverables",
  level: 3,
  title: "Apply one set of rules to a list of deliverables",
  make(random) {
    const sheet = drawPhoto(random, { width: 192, height: 192 });
    // An even long side and an odd short one: a square from it leaves an odd pixel over.
    const files = shuffled(random, ["mug", "lamp", "vase", "chair"]).map((name, index) => {
      const [long, short] = [between(random, 140, 170, 2), between(random, 91, 119, 2)];
      return { file: `${name}.png`, ...(index % 2 ? { width: long, height: short } : { width: short, height: long }) };
    });
    const asked = [
      [0, "shop"],
      [1, "story"],
      [2, "banner"],
      [3, "shop"],
      [0, "story"],
      [1, "banner"],
    ] as const;
    const statuses = [...shuffled(random, ["paid", "paid", "unpaid", "proof", "unpaid"]), "on hold"];
    const lines = shuffled(
      random,
      asked.map(([file, channel], index) => ({ ...files[file], channel, status: statuses[index] }) as Line),
    );
    const build = (hand: Hand, slips: Slips): Sheet[] =>
      lines.filter(({ status }) => slips.statuses.includes(status)).map((line) => deliver(hand, line, slips));
    const sources = files.map(({ file, ...size }, index) => [
      file,
      sourceOf(PLAIN.crop(sheet, { ...size, x: 7 * index, y: 21 - 7 * index })),
    ]);
    return {
      pictures: { ...Object.fromEntries(sources), "stamp.png": sourceOf(drawLogo(random, STAMP)) },
      texts: {
        "orders.csv": [
          "file,channel,status",
          ...lines.map(({ file, channel, status }) => [file, channel, status].join()),
        ].join("\n"),
      },
      turns: [
        order<Slips>(
          RULES,
          build,
          { round: Math.floor, statuses: statuses.slice(0, -1), mirrors: true, isClockwise: false },
          {
            "the odd pixel from the other side": { round: Math.ceil },
            "the line on hold too": { statuses },
            "turned clockwise": { isClockwise: true },
            "nothing mirrored": { mirrors: false },
          },
        ),
      ],
    };
  },
});
