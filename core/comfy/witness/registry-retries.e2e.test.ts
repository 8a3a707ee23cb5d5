import { expect, test } from "vitest";
import { attemptBy } from "../../../test/support/agents.ts";
import { run, served } from "../../../test/support/arena.ts";
import { sandboxRegistry } from "../sandbox/registry.ts";

/** The setting for a registry whose first answer asks for a pause of four seconds, which really pass. */
async function slowRegistry() {
  const refusals = [new Response("no", { status: 503, headers: { "retry-after": "4" } })];
  const { url } = await served((request) => refusals.pop() ?? sandboxRegistry().fetch(request));
  return { "registry-url": url };
}

test("a pause for the registry does not count against a tool's time", async () => {
  const typed = { ...(await slowRegistry()), models: "baseline:oracle", scenarios: "registry" };
  expect((await run(typed, { toolTimeoutMs: 2_000 })).results[0].verdict).toBe("PASS");
});

test("a pause for the registry does not count against an agent's time", async () => {
  const agent = async ({ message, get }) => {
    const { nodes } = await get(`/registry/nodes/search?search=${message.match(/"(.*?)"/)[1]}`);
    return { pack: nodes[0].id };
  };
  const { result } = await attemptBy(agent, "registry", { ...(await slowRegistry()), "scenario-timeout-ms": "3500" });
  expect(result.verdict).toBe("PASS");
});
