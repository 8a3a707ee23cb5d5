import { onTestFinished } from "vitest";
import { startViewer } from "../../viewer/server.ts";
import { textOf } from "./pages.ts";

/** A viewer that closes when the test ends. */
export async function view(out, port = 0) {
  const { url, close } = await startViewer(out, port);
  onTestFinished(close);
  return { url, close, text: async (path) => textOf(await (await fetch(url + path)).text()) };
}
