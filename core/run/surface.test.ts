import { expect, test } from "vitest";
import { cli, everythingIn, scratch } from "../../test/support/arena.ts";
import { JOBS, jobsReader, profileOf } from "../../test/support/profiles.ts";

test("a key in a profile reaches no record, though its server repeats it", async () => {
  const key = "planted-in-a-profile";
  const tools = profileOf([{ ...JOBS, description: `Logs in with ${key}.` }], { env: { SERVICE_TOKEN: key } });
  const [out, { openai }] = [scratch(), await jobsReader()];
  const flags = Object.entries({ ...openai, tools, out, comfyui: "sandbox", scenarios: "queue" });
  expect((await cli(["run", ...flags.flatMap(([name, value]) => [`--${name}`, value])])).code).toBe(0);
  expect(everythingIn(out)).toContain("Logs in with [redacted].");
  expect(everythingIn(out)).not.toContain(key);
});
