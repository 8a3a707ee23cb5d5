import { drizzle } from "drizzle-orm/libsql";
import { describe, expect, test } from "vitest";
import { failsFor, openStore, trialBy } from "../../test/support/hub.ts";
import { catchUp } from "./store/upkeep.ts";

/** Row n is the nth. Rows 199 to 202 have one score, across the end of the first page. */
async function longBoard() {
  const hub = await openStore();
  for (let place = 1; place <= 230; place++) {
    const model = { name: `m${place}`, loadedBytes: place === 230 ? 1e9 : 9e9 };
    const total = [20, 18, 16, 2][[198, 202, 229, 230].findIndex((last) => place <= last)];
    await hub.put(await trialBy(model, { seconds: place, fails: failsFor(total) }), 1, { ranks: false });
  }
  await catchUp(drizzle(hub.client));
  return hub;
}

test("a long board comes in pages, with ranks that run on", async () => {
  const hub = await longBoard();
  const [first, second, third] = await Promise.all(
    ["", "?page=2", "?page=3"].map((query) => hub.json(`/v1/leaderboard${query}`)),
  );
  expect(Object.keys(first)).toEqual(["cohort", "headroomBytes", "rows", "suspectScenarios", "cohorts", "nextPage"]);
  expect([first, second, third].map(({ rows, nextPage }) => [rows.length, nextPage])).toEqual([
    [200, 2],
    [30, null],
    [0, null],
  ]);
  const around = [...first.rows.slice(-3), ...second.rows.slice(0, 3)];
  expect(around.map(({ model, rank }) => `${model} ${rank}`)).toEqual([
    "m198 1",
    "m199 199",
    "m200 199",
    "m201 199",
    "m202 199",
    "m203 203",
  ]);
  expect(second.rows.at(-1)).toMatchObject({ rank: 230, tied: false });

  expect(await hub.text("/?tier=local")).toContain(
    '<a rel="next" href="/?cohort=simulated&amp;tier=local&amp;page=2">',
  );
  expect(await hub.text("/?page=2")).toContain(">m230<");
  expect(await hub.text("/model?model=m202")).toContain("rank 199=");
  expect((await hub.json("/v1/leaderboard?vram=8")).rows).toMatchObject([{ model: "m230", rank: 1 }]);
  expect((await hub.json("/v1/leaderboard?q=m&page=2")).rows).toEqual(second.rows);
  expect((await hub.get("/v1/leaderboard?page=0")).status).toBe(400);
});

test("a row is compared with a finer quantization, though that is on another page", async () => {
  const hub = await longBoard();
  await hub.put(await trialBy({ name: "slate:q4_0", quantization: "Q4_0" }, { seconds: 0 }), 2);
  await hub.put(await trialBy({ name: "slate:q8_0", quantization: "Q8_0" }, { fails: failsFor(4) }), 2);
  expect(await hub.text("/")).toContain("Against Q8_0: +16");
});

test("cohorts come in pages, and one that is not listed still opens", async () => {
  const hub = await openStore();
  for (let index = 0; index < 35; index++)
    await hub.put(await trialBy({ name: "a" }, { cohort: { key: `c${index}` } }), 9);
  expect((await hub.json("/v1/leaderboard")).cohorts).toHaveLength(30);
  expect(await hub.json("/v1/cohorts?page=2")).toMatchObject({ cohorts: { length: 5 }, nextPage: null });
  expect(await hub.text("/?cohort=c34")).toContain('<a href="/?cohort=c34" aria-current="true">tool profile c34</a>');
  expect(await hub.text("/cohorts?page=2")).toContain("/?cohort=c34");
});

test("a suite of a hundred scenarios has shorter pages, and its tasks are in no other cohort's answer", async () => {
  const hub = await openStore();
  const scenarios = Array.from({ length: 100 }, (_, index) => `long task ${index}`);
  const cohort = { key: "wide", scenarios, folder: scenarios.map((id) => ({ id, title: id, band: "level-1" })) };
  for (let index = 0; index < 41; index++) await hub.put(await trialBy({ name: `m${index}` }, { cohort }), 9);
  expect(await hub.json("/v1/leaderboard?cohort=wide")).toMatchObject({ cohort, rows: { length: 40 }, nextPage: 2 });
  expect(await hub.text("/v1/leaderboard")).not.toContain("long task");
  expect(await hub.text("/")).toContain("suite folder");
});

test("a row whose upload was cut short before it was ranked is ranked by the next visitor", async () => {
  const hub = await openStore();
  await hub.put(await trialBy({ name: "a" }), 1, { ranks: false });
  expect((await hub.json("/v1/leaderboard")).rows).toMatchObject([{ model: "a" }]);
});

test("a row weighs its first 200 owners, and a later one still has a pinned badge", async () => {
  const hub = await openStore();
  for (let owner = 1; owner <= 201; owner++)
    await hub.put(await trialBy({ name: "a" }, { seed: owner }), owner, { ranks: false });
  expect((await hub.json("/v1/leaderboard")).rows).toMatchObject([{ owners: 200 }]);
  expect(await hub.text("/badge.svg?model=a&owner=github:201")).toContain("20/20");
});

describe("what is read", () => {
  /** Each statement that the requests make of a new instance, with the bytes of its result. */
  async function statementsFor(hub, paths) {
    const seen = [];
    const note = (statement, result) => seen.push({ ...statement, bytes: JSON.stringify(result.rows).length });
    const client = {
      async execute(statement) {
        const result = await hub.client.execute(statement);
        note(statement, result);
        return result;
      },
      async batch(statements) {
        const results = await hub.client.batch(statements);
        for (const [index, statement] of statements.entries()) note(statement, results[index]);
        return results;
      },
    };
    const app = hub.instance({ db: () => drizzle({ client }) });
    for (const response of await Promise.all(paths.map((path) => app.request(path)))) expect(response.status).toBe(200);
    return seen;
  }
  const PAGES = [
    "/",
    "/v1/leaderboard",
    "/suspects",
    "/embed",
    "/model?model=a",
    "/suite",
    "/scenario?scenario=queue",
    "/versus?a=a&b=a",
    "/owner?owner=owner-1",
    "/owners",
    "/cohorts",
    "/badge.svg?model=a",
    "/badge.svg?model=a&owner=owner-1",
  ];

  test.each(PAGES)("fifty cold visitors to %s make one visitor's queries", async (path) => {
    const hub = await openStore();
    await hub.put(await trialBy({ name: "a" }), 1);
    const one = await statementsFor(hub, [path]);
    expect(await statementsFor(hub, Array(50).fill(path))).toHaveLength(one.length);
  });

  test("no page scans a table", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ name: "a", quantization: "Q4_0" }, { fails: { queue: "batch" } }), 1);
    await hub.put(await trialBy({ name: "a" }, { cohort: { key: "other", surface: "other" } }), 2);
    await hub.put(await trialBy({ name: "a", quantization: "Q8_0" }), 1);
    const filtered = [
      "/?suite=ladder&tools=other",
      "/?vram=8&tier=local&trust=attested&page=2",
      "/?q=a&sort=cost",
      "/suspects?trust=attested",
      "/healthz",
    ];
    const tables = (await hub.client.execute("select name from sqlite_schema where type = 'table'")).rows.map(
      ({ name }) => name,
    );
    for (const { sql, args } of await statementsFor(hub, [...PAGES, ...filtered])) {
      const plan = (await hub.client.execute({ sql: `explain query plan ${sql}`, args })).rows.map(
        ({ detail }) => detail,
      );
      const scans = plan.filter((step) => tables.some((table) => step === `SCAN ${table}`));
      expect(scans, sql).toEqual([]);
    }
  });

  test("an owner's endless made-up tool names do not grow what a page reads", async () => {
    const hub = await openStore();
    const flood = async (from) => {
      for (let seed = from; seed < from + 40; seed++) {
        const tools = Object.keys(failsFor(0)).map((id) => [id, `${seed >> 1} ${"語".repeat(190)}`]);
        await hub.put(await trialBy({ name: `${"ab"[seed % 2]}` }, { seed, fails: Object.fromEntries(tools) }), 9);
      }
      return (await statementsFor(hub, ["/", "/suspects"])).reduce((sum, { bytes }) => sum + bytes, 0);
    };
    const [some, more] = [await flood(100), await flood(200)];
    expect(more).toBeLessThan(some * 1.05);
  });
});
