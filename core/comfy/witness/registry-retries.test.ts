import { expect, onTestFinished, test } from "vitest";
import { openArena, run, served, until } from "../../../test/support/arena.ts";
import { call } from "../../tasks/moves.ts";
import { sandboxRegistry } from "../sandbox/registry.ts";
import { openWitness } from "./witness.ts";

const refusal = (status, headers) => () => new Response("no", { status, headers });

/** A registry that fails its first `times` requests. */
async function failing(times, fail) {
  const registry = { asked: 0 };
  const app = sandboxRegistry();
  const { url } = await served((request) => (++registry.asked <= times ? fail() : app.fetch(request)));
  return Object.assign(registry, { typed: { "registry-url": url } });
}

const search = ({ typed }, options) => run({ ...typed, models: "baseline:oracle", scenarios: "registry" }, options);

test.each([
  ["a 503 that passes", 3, refusal(503), "PASS", 4],
  ["a 503 that stays", 99, refusal(503), "ERROR", 4],
  ["a rate limit that passes", 6, refusal(429), "PASS", 7],
  ["a rate limit that stays", 99, refusal(429), "ERROR", 7],
  ["an answer that is no JSON", 1, refusal(200), "PASS", 2],
  ["an answer that breaks off", 1, refusal(200, { "content-encoding": "gzip" }), "PASS", 2],
  ["a Retry-After of an hour", 1, refusal(429, { "retry-after": "3600" }), "ERROR", 1],
  ["a 403", 1, refusal(403), "ERROR", 1],
])("%s", async (_name, times, fail, verdict, asked) => {
  const registry = await failing(times, fail);
  expect((await search(registry)).results[0].verdict).toBe(verdict);
  expect(registry.asked).toBe(asked);
});

test("Retry-After takes the place of the usual pause", async () => {
  const registry = await failing(1, refusal(429, { "retry-after": "0" }));
  expect((await search(registry, { retryUnitMs: 3_600_000 })).results[0].verdict).toBe("PASS");
});

test("an attempt's retries are bounded", async () => {
  const registry = await failing(999, refusal(503));
  const { play, close } = await openArena(registry.typed);
  onTestFinished(close);
  await play("queue", function* () {
    for (let searches = 0; searches < 10; searches++) yield* call("search_custom_nodes", "search", { query: "x" });
    return "Done.";
  });
  expect(registry.asked).toBe(10 + 15);
});

test("a pause that a tool does not wait out is the registry's outage, and never the model's failure", async () => {
  const { target, close } = await openArena((await failing(1, refusal(503, { "retry-after": "100" }))).typed);
  const witness = await openWitness(target.services, { trial: "t", attempt: "a" });
  onTestFinished(() => witness.close().then(close));
  await witness.during(0, async () => {
    fetch(`${witness.registryUrl}/nodes/search?search=x`).catch(() => {});
    await until(witness.isRetrying);
  });
  expect(witness.outages.registry.message).toMatch(/HTTP 503/);
});
