import { drizzle } from "drizzle-orm/libsql";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { oracleRecords, vary } from "../../bench/synthetic.ts";
import { failsFor, openHub, openStore, trialBy } from "../../test/support/hub.ts";
import { createApp } from "./app.ts";
import { readConfig } from "./config.ts";
import { openDatabase } from "./node.ts";

let oracle = [];
beforeAll(async () => {
  oracle = await oracleRecords(2);
});
const record = (variation, seed = 1) => vary(oracle[seed - 1], variation);
const real = (made) => ({ ...made, server: { ...made.server, kind: "real" } });
const names = async (hub, query) => (await hub.json(`/v1/leaderboard?${query}`)).rows.map(({ model }) => model);

test("an empty hub is healthy, and shows an empty board", async () => {
  const hub = await openHub();
  expect(await hub.json("/healthz")).toMatchObject({
    recordVersions: [1, 2, 3, 4, 5],
    suites: expect.arrayContaining(["ladder@2", "workshop@1"]),
  });
  expect(await hub.json("/v1/leaderboard")).toMatchObject({ cohort: null, rows: [] });
  const statuses = [
    "/",
    "/suspects",
    "/embed",
    "/leaderboard.svg",
    "/nope",
    "/v1/submissions/x",
    "/?cohort=x",
    "/v1/leaderboard?vram=big",
    "/leaderboard.svg?theme=pink",
  ];
  expect(await Promise.all(statuses.map(async (path) => (await fetch(hub.url + path)).status))).toEqual([
    200, 200, 200, 200, 404, 404, 404, 400, 400,
  ]);
});

test("a flood from one owner moves nothing", async () => {
  const hub = await openStore();
  for (const owner of [1, 2]) await hub.put(await trialBy({ name: "a" }, { seed: owner, fails: failsFor(16) }), owner);
  for (let index = 0; index < 12; index++) await hub.put(await trialBy({ name: "a" }, { seed: 1 + (index % 3) }), 3);
  expect((await hub.json("/v1/leaderboard")).rows).toMatchObject([
    { score: 16, owners: 3, trials: 5, status: "reproduced" },
  ]);
});

test("the default cohort is the operator's, else the real one with most owners, else the sandbox's", async () => {
  const hub = await openHub();
  const shown = async (at = hub) => (await at.json("/v1/leaderboard")).cohort.key;
  const { cohort: sandbox } = await hub.upload(record(), 1);
  await hub.upload(record(), 2);
  expect(await shown()).toBe(sandbox);
  expect((await hub.upload(real(record()), 1)).cohort).toBe(await shown());
  const other = (owner) =>
    hub.upload({ ...real(record()), limits: { maxRounds: 5, timeoutMs: 5, maxNudges: 2 } }, owner);
  await other(1);
  expect((await other(2)).cohort).toBe(await shown());
  expect(await shown(await openHub({ ARENA_HUB_COHORT: sandbox }, hub.db))).toBe(sandbox);
});

test("filters: fit goes by the whole loaded size, and unknown is no fit", async () => {
  const hub = await openHub();
  await hub.upload(record({ model: { name: "small", loadedBytes: 4e9, vramBytes: 4e9 } }), 1);
  await hub.upload(record({ model: { name: "spilled", loadedBytes: 9e9, vramBytes: 4e9 } }), 1);
  await hub.upload(record({ model: { name: "hosted", tier: "SoTA" } }));
  expect(
    await Promise.all(
      ["vram=8GB", "vram=12", "tier=sota", "trust=token", "trust=community", "vram=&tier="].map((query) =>
        names(hub, query),
      ),
    ),
  ).toEqual([["small"], ["small", "spilled"], ["hosted"], ["hosted"], [], ["hosted", "small", "spilled"]]);
});

test("a suspect comes with its evidence, and is marked on the board and the picture", async () => {
  const hub = await openHub();
  const { id } = await hub.upload(record({ model: { name: "a" }, fails: { queue: "generate_image" } }), 1);
  await hub.upload(record({ model: { name: "b" }, fails: { queue: "generate_image", health: "queue" } }), 2);
  const { suspects } = await hub.json("/v1/suspects");
  expect(suspects).toMatchObject([
    {
      scenario: "queue",
      tool: "generate_image",
      models: ["a", "b"],
      owners: 2,
      description: oracle[0].surface.descriptions.generate_image,
    },
  ]);
  expect(suspects[0].transcripts).toContainEqual({ id, model: "a", url: `/submissions/${id}#queue` });
  expect(await hub.text("/")).toContain("queue *");
  expect(await hub.text("/leaderboard.svg")).toContain("Suspect scenario: queue");
});

test("a badge says how far it can be trusted, and is readable whatever is asked", async () => {
  const hub = await openHub();
  await hub.upload(record(), 1);
  expect(await hub.text("/badge.svg?model=Pebble:4b")).toContain("20/20 sandbox, provisional");
  await hub.upload(record({}, 2), 2);
  expect(await hub.text("/badge.svg?model=Pebble:4b")).toContain("20/20 sandbox, reproduced");
  for (const [query, text] of [
    ["model=nope", "unknown model"],
    ["", "unknown model"],
    ["model=a&cohort=b", "unknown cohort"],
  ]) {
    const response = await fetch(`${hub.url}/badge.svg?${query}`);
    expect(response.status).toBe(200);
    expect(await response.text()).toContain(text);
  }
});

test("a PNG is drawn once for each change of data and view, over all instances, which lag by 30 s at most", async () => {
  const hub = await openHub();
  await hub.upload(record());
  const client = await openDatabase(hub.db);
  onTestFinished(() => client.close());
  const drawPng = vi.fn(async () => new Uint8Array(1));
  const instance = () =>
    createApp({
      config: readConfig({}),
      db: () => drizzle(client),
      drawPng,
    });
  const app = instance();
  const [{ headers }] = await Promise.all(
    ["", "", "?theme=light", "?junk=1"].map((query) => app.request(`/leaderboard.png${query}`)),
  );
  await instance().request("/leaderboard.png");
  expect(drawPng.mock.calls).toHaveLength(1);
  expect(headers.get("cache-control")).toBe("public, max-age=30");
  const revalidate = async () =>
    (await app.request("/leaderboard.png", { headers: { "if-none-match": `W/${headers.get("etag")}` } })).status;
  expect(await revalidate()).toBe(304);

  await hub.upload(record({ model: { name: "newcomer" } }));
  vi.setSystemTime(Date.now() + 30_000);
  onTestFinished(vi.useRealTimers);
  expect(await revalidate()).toBe(200);
  expect(await revalidate()).toBe(200);
  expect(drawPng.mock.calls).toHaveLength(2);
});

test("a bad variable is named", () => {
  expect(() => readConfig({ ARENA_HUB_OWNERS: "some-login" })).toThrow(/ARENA_HUB_OWNERS must be numeric/);
  expect(() => readConfig({ ARENA_HUB_COMMUNITY_REPOSITORY_ID: "1" })).toThrow(/Set both/);
});
