import { expect, test } from "vitest";
import { fakeProvider } from "../../test/support/provider.ts";
import { connectModels } from "../players/connect.ts";
import { parseSettings } from "../run/settings.ts";

async function connectTo(version) {
  const { ollama } = await fakeProvider([], { route: (path) => path === "/api/version" && Response.json({ version }) });
  return connectModels(["pebble:4b"], parseSettings(ollama, {}).provider);
}

test.each(["0.9.6", "0.12.5"])("Ollama %s, which drops messages unasked, is refused", async (version) => {
  await expect(connectTo(version)).rejects.toThrow(/Upgrade to 0\.12\.6/);
});

test.each(["0.12.6", "0.12.10-rc1", "1.0.0", "0.0.0", "unknown"])("Ollama %s may play", async (version) => {
  expect((await connectTo(version)).models).toHaveLength(1);
});
