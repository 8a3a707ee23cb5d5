import { blackFrame, type Frame, gather, mapValues, toBytes } from "./pixels.ts";

// ComfyUI resizes by Pillow's Lanczos filter, and otherwise by PyTorch's interpolation, which does not smooth.

/** The pixels of a row or column that make up one new pixel: the weights of neighbours, from `first` on. */
interface Taps {
  first: number;
  weights: number[];
}

type Filter = (index: number, from: number, to: number) => Taps;

/** Pillow's weights are fixed-point numbers. */
const PILLOW_UNIT = 2 ** 22;

const centreOf = (index: number, from: number, to: number): number => ((index + 0.5) * from) / to;
const sinc = (x: number): number => (x === 0 ? 1 : Math.sin(Math.PI * x) / (Math.PI * x));

function cubic(distance: number): number {
  const [a, x] = [-0.75, Math.abs(distance)];
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

const FILTERS: Record<string, Filter> = {
  bilinear(index, from, to) {
    const place = Math.max(0, centreOf(index, from, to) - 0.5);
    return { first: Math.floor(place), weights: [1 - (place % 1), place % 1] };
  },
  bicubic(index, from, to) {
    const place = centreOf(index, from, to) - 0.5;
    const first = Math.floor(place) - 1;
    return { first, weights: [0, 1, 2, 3].map((tap) => cubic(first + tap - place)) };
  },
  area(index, from, to) {
    const first = Math.floor((index * from) / to);
    const count = Math.ceil(((index + 1) * from) / to) - first;
    return { first, weights: Array(count).fill(1 / count) };
  },
  lanczos(index, from, to) {
    const [centre, stretch] = [centreOf(index, from, to), Math.max(1, from / to)];
    const first = Math.max(0, Math.trunc(centre - 3 * stretch + 0.5));
    const end = Math.min(from, Math.trunc(centre + 3 * stretch + 0.5));
    const weights = Array.from({ length: end - first }, (_, tap) => {
      const x = (first + tap + 0.5 - centre) / stretch;
      return Math.abs(x) < 3 ? sinc(x) * sinc(x / 3) : 0;
    });
    const total = weights.reduce((sum, weight) => sum + weight);
    return { first, weights: weights.map((weight) => Math.round((weight / total) * PILLOW_UNIT) / PILLOW_UNIT) };
  },
};

/**
 * Resizes the rows, and swaps rows with columns: so twice makes a whole resize. `round` gets each sum before a frame
 * holds it, since single precision would turn 127.499999 into 127.5.
 */
function resizeRows({ width, height, data }: Frame, to: number, filter: Filter, round = Math.fround): Frame {
  const made = blackFrame(height, to);
  for (let x = 0, at = 0; x < to; x++) {
    const { first, weights } = filter(x, width, to);
    const offsets = weights.map((_, tap) => 3 * Math.min(width - 1, Math.max(0, first + tap)));
    for (let row = 0; row < data.length; row += 3 * width) {
      let red = 0;
      let green = 0;
      let blue = 0;
      for (let tap = 0; tap < weights.length; tap++) {
        const found = row + (offsets[tap] as number);
        const weight = weights[tap] as number;
        red += weight * (data[found] as number);
        green += weight * (data[found + 1] as number);
        blue += weight * (data[found + 2] as number);
      }
      made.data[at++] = round(red);
      made.data[at++] = round(green);
      made.data[at++] = round(blue);
    }
  }
  return made;
}

/** Pillow works on whole bytes, and rounds after each direction. */
function resizeAsPillow(frame: Frame, width: number, height: number, filter: Filter): Frame {
  const round = (value: number): number => Math.min(255, Math.max(0, Math.round(value)));
  let made: Frame = { ...frame, data: new Float32Array(toBytes(frame)) };
  const shrinks = frame.height - height;
  // It starts with the columns where that saves work. Resizing rows to their own length only swaps them with columns.
  const columnsFirst = shrinks > 0 && shrinks > 2 * (frame.width - width);
  if (width !== frame.width || height !== frame.height) {
    for (const side of columnsFirst ? [frame.width, height, width, height] : [width, height])
      made = resizeRows(made, side, filter, round);
  }
  return mapValues(made, (value) => value / 255);
}

export function resize(frame: Frame, width: number, height: number, method: string): Frame {
  const filter = FILTERS[method];
  if (filter && method === "lanczos") return resizeAsPillow(frame, width, height, filter);
  if (width === frame.width && height === frame.height) return frame;
  if (filter) return resizeRows(resizeRows(frame, width, filter), height, filter);
  const nearest = (index: number, from: number, to: number): number =>
    Math.min(from - 1, Math.floor(Math.fround((index + 0.5) * Math.fround(from / to))));
  const locate = (x: number, y: number): number =>
    nearest(y, frame.height, height) * frame.width + nearest(x, frame.width, width);
  return gather(frame, width, height, locate);
}
