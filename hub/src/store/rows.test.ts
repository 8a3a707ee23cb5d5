import { cpSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createClient } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql";
import * as fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { COHORT } from "../../../bench/simulations.ts";
import { quantizationOf } from "../../../core/ranking/quantization.ts";
import { ROOT, scratch } from "../../../test/support/arena.ts";
import { failsFor, openHub, openStore, rebuild, trialBy } from "../../../test/support/hub.ts";
import { rowsToLoad } from "./finer.ts";
import { findRankedRow, findRow, readFinerRows } from "./rows.ts";
import { catchUp } from "./upkeep.ts";

const KINDS = [2, 3, 4, 5, 6].flatMap((bits) => ["0", "k_s", "k_m", "k_l"].map((kind) => `q${bits}_${kind}`));

async function storeOf(...uploads) {
  const hub = await openStore();
  const db = drizzle(hub.client);
  const add = async (name, owner, { digest = null, trust, ...options } = {}) =>
    hub.put(await trialBy({ name, digest }, options), owner, { trust });
  for (const upload of uploads) await add(...upload);
  const rowOf = (model) => findRow(db, COHORT, { model });
  const finerRows = async (model, selection = {}) => {
    const row = await rowOf(model);
    return (await readFinerRows(db, COHORT, selection, [row])).get(row.key) ?? [];
  };
  const finerThan = async (...given) => (await finerRows(...given)).map(({ model }) => quantizationOf(model));
  return { ...hub, db, add, rowOf, finerRows, finerThan };
}

test("tied rows have one place, and the next row counts them all", async () => {
  const hub = await storeOf(["a", 1], ["b", 1, { seconds: 9 }], ["c", 1, { fails: failsFor(10) }]);
  const places = [];
  for (const name of "abc") places.push(await findRankedRow(hub.db, COHORT, {}, (await hub.rowOf(name)).key));
  expect(places.map(({ rank, tied }) => ({ rank, tied }))).toEqual([
    { rank: 1, tied: true },
    { rank: 1, tied: true },
    { rank: 3, tied: false },
  ]);
});

describe("finer quantizations", () => {
  test("are all there, nearest first, whoever ran them", async () => {
    const hub = await storeOf(["m-4b@f16", 1], ["m-4b@q4_0", 1], ["m-4b@q8_0", 2], ["m-4b-thinking@q6_k", 1]);
    expect(await hub.finerThan("m-4b@q4_0")).toEqual(["Q8_0", "F16"]);
    expect(await hub.finerThan("m-4b@f16")).toEqual([]);
  });

  test("follow the trust filter", async () => {
    const hub = await storeOf(["m-4b@q4_0", 1], ["m-4b@q8_0", 2, { trust: "community" }], ["m-4b@f16", 3]);
    expect(await hub.finerThan("m-4b@q4_0", { trust: ["attested"] })).toEqual(["F16"]);
  });

  test("are not crowded out by an owner who invented dozens first", async () => {
    const hub = await storeOf(
      ...KINDS.map((kind) => [`m-4b@${kind}`, 9]).reverse(),
      ["m-4b@iq2_s", 1],
      ["m-4b@q8_0", 2],
    );
    expect(await hub.finerThan("m-4b@iq2_s")).toEqual(["Q6_K_S", "Q6_K_M", "Q6_K_L", "Q8_0"]);
  });

  test("of the operator's are not held to three", async () => {
    const hub = await storeOf(["m-4b@q4_0", 1], ...["q5_0", "q6_k", "q8_0", "f16"].map((kind) => [`m-4b@${kind}`]));
    expect(await hub.finerThan("m-4b@q4_0")).toHaveLength(4);
  });

  test("stay, whatever a new owner uploads, and at most three of its own join them", async () => {
    const upload = (owner) => fc.record({ kind: fc.constantFrom(...KINDS), owner, digest: fc.constantFrom("a", "b") });
    const many = (owner) => fc.array(upload(owner), { maxLength: 14, size: "max" });
    const check = async (earlier, invented) => {
      const hub = await storeOf(["m-4b@iq2_s", 1]);
      const addAll = async (uploads) => {
        for (const { kind, owner, digest } of uploads) await hub.add(`m-4b@${kind}`, owner, { digest: kind + digest });
        return (await hub.finerRows("m-4b@iq2_s")).map(({ key }) => key);
      };
      const [before, after] = [await addAll(earlier), await addAll(invented)];
      expect(after).toEqual(expect.arrayContaining(before));
      expect(after.length).toBeLessThanOrEqual(before.length + 3);
    };
    await fc.assert(fc.asyncProperty(many(fc.constantFrom(1, 2, 3)), many(fc.constant(9)), check), {
      seed: 15,
      numRuns: 15,
    });
  });

  test("that are too many to load are shared out among the owners on the page", () => {
    const greedy = KINDS.map((row) => ({ row, founder: "9", finer: [`${row} 1`, `${row} 2`] }));
    const loaded = rowsToLoad([...greedy, { row: "q4", founder: "1", finer: ["q6", "q8", "f16"] }], new Set(["q6"]), 6);
    expect(loaded).toHaveLength(6);
    expect(loaded).toEqual(expect.arrayContaining(["q8", "f16"]));
  });
});

test.each(["", "&owner=github:1"])("a badge finds a quantization that only the name says%s", async (pin) => {
  const hub = await storeOf(["m-4b@q4_k_m", 1]);
  for (const model of ["m-4b@q4_k_m", (await hub.rowOf("m-4b@q4_k_m")).key]) {
    expect(await hub.text(`/badge.svg?model=${model}&quantization=Q4_K_M${pin}`)).toContain("20/20");
    expect(await hub.text(`/badge.svg?model=${model}&quantization=Q8_0${pin}`)).toContain("unknown model");
  }
});

describe("a helper that misleads models", () => {
  async function failWithHelper(hub, owners) {
    for (const [index, owner] of owners.entries()) {
      const trial = await trialBy({ name: `m${index}` }, { fails: { queue: null } });
      trial.results.find(({ scenario }) => scenario === "queue").helperTools = ["+stats"];
      await hub.put(trial, owner);
    }
    return hub.json("/v1/suspects");
  }

  test("is a suspect when two owners see it, before and after a recount", async () => {
    const hub = await storeOf();
    const found = await failWithHelper(hub, [1, 2]);
    expect(found.suspects).toMatchObject([
      { scenario: "queue", tool: "+stats", helper: true, failed: 2, allFailed: 2 },
    ]);
    await hub.client.execute("insert into pending (kind, key) select 'owner', key from owners");
    await catchUp(hub.db);
    expect(await hub.json("/v1/suspects")).toEqual(found);
  });

  test("marks nothing on one owner's word", async () => {
    expect(await failWithHelper(await storeOf(), [1, 1])).toMatchObject({
      suspects: [],
      oneOwner: { suspects: [{ helper: true }] },
    });
  });

  test("is not set against passes whose helpers were never counted", async () => {
    const hub = await storeOf(["earlier", 3]);
    await hub.client.execute("delete from lure_totals where tool = '/+'");
    expect((await failWithHelper(hub, [1, 2])).suspects).toMatchObject([{ allPassed: 0 }]);
  });
});

describe.each(["v1/hub-owners.sqlite", "v5/hub.sqlite"])("the stored database %s", (file) => {
  /** With its sums as they were stored, and other models in its submissions. */
  async function migrated(change) {
    const path = join(scratch(), "hub.db");
    cpSync(join(ROOT, "test/stored", file), path);
    const client = createClient({ url: pathToFileURL(path).href });
    onTestFinished(() => client.close());
    if (change) await client.execute(`update submissions set model = json_set(model, ${change})`);
    return { ...(await openHub({}, path)), db: drizzle(client) };
  }

  test("has its hosted models in the hosted tier", async () => {
    const hub = await migrated("'$.api', 'openai', '$.provider', 'openrouter.ai', '$.tier', 'local'");
    const { rows } = await hub.json("/v1/leaderboard");
    expect(rows[0].tier).toBe("hosted");
    expect((await hub.json("/v1/leaderboard?tier=hosted")).rows).toEqual(rows);
    expect((await hub.json("/v1/leaderboard?tier=local")).rows).toEqual([]);
  });

  test("has its quantizations read from their names, and compared", async () => {
    const name = "iif(model ->> 'name' = 'slate:8b', 'm-4b@q8_0', 'm-4b@q4_0')";
    const hub = await migrated(`'$.name', ${name}, '$.quantization', null, '$.parameterSize', null`);
    const { cohort } = await hub.json("/v1/leaderboard");
    const coarse = await findRow(hub.db, cohort, { model: "m-4b@q4_0", quantization: "q4_0" });
    const finer = (await readFinerRows(hub.db, cohort, {}, [coarse])).get(coarse.key);
    expect(finer.map(({ model }) => model.name)).toContain("m-4b@q8_0");
  });

  test("has the same suspects before and after a rebuild", async () => {
    const hub = await migrated();
    const before = await hub.json("/v1/suspects");
    expect([...before.suspects, ...before.oneOwner.suspects]).not.toEqual([]);
    await rebuild(hub);
    expect(await hub.json("/v1/suspects")).toEqual(before);
  });
});
