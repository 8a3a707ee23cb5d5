import { readFile } from "node:fs/promises";
import { type Typesetter, typesetterOf } from "../render/leaderboard.ts";

/** satori and its fonts, under Node. */
export async function nodeTypesetter(): Promise<Typesetter> {
  const font = async (weight: number): Promise<ArrayBuffer> => {
    const file = new URL(import.meta.resolve(`@fontsource/inter/files/inter-latin-${weight}-normal.woff`));
    return new Uint8Array(await readFile(file)).buffer;
  };
  const [{ default: satori }, regular, bold] = await Promise.all([import("satori"), font(400), font(700)]);
  return typesetterOf(satori, regular, bold);
}
