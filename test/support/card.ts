import { hash } from "node:crypto";
import { PNG } from "pngjs";
import { seededRandom } from "../../core/tasks/random.ts";
import { tampered } from "./tampered.ts";

/** Moves each colour value by up to `most`, in a `share` of the places. */
export const jitter =
  (most, share = 1) =>
  ({ data }, random) => {
    for (let at = 0; at < data.length; at++) {
      const by = Math.ceil(random() * most);
      if (at % 4 < 3 && random() < share) data[at] += data[at] > 127 ? -by : by;
    }
  };

export const overflow = ({ data }) => data.fill(Buffer.from([0, 0, 0, 255]));

/**
 * A sandbox on a card whose `state` a test may change at any time. `spoil` changes each picture that is saved from then
 * on, and `fail` gives the error, if any, in which a graph's job ends.
 */
export async function card(state = {}) {
  const random = seededRandom(1);
  const [files, errors] = [new Map(), new Map()];
  const spoiled = (bytes) => {
    const image = PNG.sync.read(bytes);
    state.spoil?.(image, random);
    return PNG.sync.write(image);
  };
  const ended = ([id, entry]) => {
    if (!errors.has(id)) errors.set(id, state.fail?.(entry.prompt[2]));
    if (!errors.get(id)) return [id, entry];
    const error = { node_type: "KSampler", exception_type: "RuntimeError", exception_message: errors.get(id) };
    return [id, { ...entry, outputs: {}, status: { status_str: "error", messages: [["execution_error", error]] } }];
  };
  const server = await tampered(async (path, body, response) => {
    if (path.startsWith("/history")) return Object.fromEntries(Object.entries(body).map(ended));
    if (path !== "/view") return undefined;
    const bytes = Buffer.from(await response.arrayBuffer());
    const key = hash("sha256", bytes);
    if (!files.has(key)) files.set(key, spoiled(bytes));
    return new Response(files.get(key));
  });
  return { ...server, state };
}
