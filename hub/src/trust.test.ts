import { beforeAll, describe, expect, test } from "vitest";
import { oracleRecords, vary } from "../../bench/synthetic.ts";
import { settingsKey } from "../../core/ranking/trial.ts";
import { failsFor, openHub, openStore, trialBy } from "../../test/support/hub.ts";

// What one owner cannot do to others. reach.test.ts has the same rule as a property.

let oracle = [];
beforeAll(async () => {
  oracle = await oracleRecords(3);
});
const record = (variation, seed = 1) => vary(oracle[seed - 1], variation);
const rowsOf = async (hub) => (await hub.json("/v1/leaderboard")).rows;
const badge = async (hub, query) => (await hub.text(`/badge.svg?${query}`)).match(/<title>(.*?)<\/title>/)[1];
const GOOD = { name: "good:8b", digest: "aa", loadedBytes: 5e9 };
const BAD = { name: "bad:1b", digest: "bb", loadedBytes: 1e9 };

async function warmer(model, total) {
  const { sampling } = (await trialBy(model)).model;
  return trialBy({ ...model, sampling: { ...sampling, temperature: 0.7 } }, { fails: failsFor(total) });
}

test("every badge that a page offers is of the row that was chosen", async () => {
  const hub = await openStore();
  const trials = [await warmer(GOOD, 10), await trialBy(GOOD)];
  for (const trial of trials) await hub.put(trial, 1);
  const offeredAt = async (path) =>
    badge(hub, (await hub.text(path)).match(/badge\.svg\?(\S+?)\)/)[1].replaceAll("&amp;", "&"));
  for (const { row, total } of trials) {
    const [, own] = (await hub.text(`/model?model=${row}`)).match(/href="([^"]+)#badge">own badge/);
    for (const path of [`/model?model=${row}`, own.replaceAll("&amp;", "&"), `/embed?model=${row}`])
      expect(await offeredAt(path), path).toContain(`: ${total}/20`);
  }
  expect(await offeredAt("/embed")).toContain(": 20/20");
});

describe("a badge by name", () => {
  test("stays with its row when somebody uploads the name with another model's digest", async () => {
    const hub = await openHub();
    await hub.upload(record({ model: BAD, fails: failsFor(4) }), 2);
    await hub.upload(record({ model: GOOD }), 1);
    await hub.upload(record({ model: { ...BAD, name: GOOD.name }, fails: failsFor(4) }, 2), 9);
    expect(await badge(hub, "model=good:8b")).toContain("good:8b: 20/20");
    expect(await badge(hub, "model=bad:1b")).toContain("bad:1b: 4/20");
  });

  test("goes to the row that most owners give that name, and a second name still finds a row", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ ...BAD, name: GOOD.name }, { fails: failsFor(4) }), 9);
    for (const owner of [1, 2]) await hub.put(await trialBy(GOOD, { seed: owner }), owner);
    await hub.put(await trialBy({ ...GOOD, name: "Ünalias:latest" }, { seed: 3 }), 3);
    for (const name of ["good:8b", "ünalias"]) expect(await badge(hub, `model=${name}`)).toContain("good:8b: 20/20");
  });

  test("is not taken from a row that goes by another name, by an invented row that goes by this one", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ ...GOOD, name: "hf.co/good" }), 1);
    await hub.put(await trialBy(GOOD, { seed: 2 }), 2);
    await hub.put(await trialBy({ ...BAD, name: GOOD.name }, { fails: failsFor(2) }), 9);
    expect(await badge(hub, "model=good:8b")).toContain("20/20 reproduced");
  });

  test("by key is not taken by a model that is named like the key", async () => {
    const hub = await openStore();
    const trial = await trialBy(GOOD);
    await hub.put(trial, 1);
    for (const owner of [8, 9]) await hub.put(await trialBy({ ...BAD, name: trial.row }, { seed: owner }), owner);
    expect(await badge(hub, `model=${trial.row}`)).toContain("good:8b");
  });
});

describe("a pinned badge", () => {
  const tuned = (digest, total, seed) => trialBy({ name: "tune", digest }, { fails: failsFor(total), seed });

  test("follows its owner's newest weights under that name, and shows that owner's trials alone", async () => {
    const hub = await openStore();
    await hub.put(await tuned("v1", 10), 1);
    await hub.put(await tuned("v1", 10, 2), 2);
    const newest = await hub.put(await tuned("v2", 16), 1);
    await hub.put(await tuned("v1", 10, 3), 1);
    await hub.put(await tuned("v2", 0, 4), 9);
    await hub.put(await tuned("v3", 0, 5), 9);
    for (const owner of ["github:1", "1", "Owner-1"])
      expect(await badge(hub, `model=tune&owner=${owner}`)).toBe("Comfy Arena · tune: 16/20 run by owner-1");
    expect(await hub.text("/model?model=tune&owner=github:1")).toContain("16/20 in 1 trial");
    await hub.admin("PUT", `/submissions/${newest}/hidden`);
    expect(await badge(hub, "model=tune&owner=github:1")).toContain("10/20");
  });

  test("is not moved by other settings or boards, but for a real one after the sandbox's", async () => {
    const hub = await openStore();
    await hub.put(await trialBy(GOOD, { fails: failsFor(2), cohort: { key: "sandy", kind: "sandbox" } }), 1);
    await hub.put(await trialBy(GOOD), 1);
    await hub.put(await warmer(GOOD, 10), 1);
    await hub.put(await trialBy(GOOD, { fails: failsFor(4), cohort: { key: "later" } }), 1);
    expect(await badge(hub, "model=good:8b&owner=github:1")).toContain("20/20");
  });

  test("with `settings` follows the next weights that are played with those settings", async () => {
    const hub = await openStore();
    const chosen = await warmer(GOOD, 10);
    const query = `model=good:8b&owner=github:1&settings=${await settingsKey(chosen.model)}`;
    for (const trial of [await trialBy(GOOD), chosen, await trialBy({ ...GOOD, digest: "v2" })])
      await hub.put(trial, 1);
    expect(await badge(hub, query)).toContain("10/20");
    await hub.put(await warmer({ ...GOOD, digest: "v2" }, 14), 1);
    expect(await badge(hub, query)).toContain("14/20");
  });

  test("with `settings` stays with its quantization", async () => {
    const hub = await openStore();
    const chosen = await trialBy({ ...GOOD, quantization: "Q8_0" });
    await hub.put(chosen, 1);
    await hub.put(await trialBy({ ...GOOD, digest: "q4", quantization: "Q4_0" }, { fails: failsFor(10) }), 1);
    expect(await badge(hub, `model=good:8b&owner=1&settings=${await settingsKey(chosen.model)}`)).toContain("20/20");
  });

  test("is of the suite and the tools that it names", async () => {
    const hub = await openStore();
    await hub.put(await trialBy(GOOD), 1);
    await hub.put(await trialBy(GOOD, { fails: failsFor(4), cohort: { key: "b", surface: "other" } }), 1);
    await hub.put(await trialBy(GOOD, { fails: failsFor(6), cohort: { key: "c", suite: "studio" } }), 1);
    expect(await badge(hub, "model=good:8b&owner=1&tools=other")).toContain(": 4/20");
    expect(await badge(hub, "model=good:8b&owner=1&suite=studio")).toContain(": 6/20");
  });

  test("does not go by the default cohort, and is unknown for an owner without that name", async () => {
    const hub = await openStore();
    await hub.put(await trialBy(GOOD, { cohort: { key: "sandy", kind: "sandbox" } }), 1);
    await hub.put(await trialBy(BAD), 9);
    expect(await badge(hub, "model=good:8b&owner=github:1")).toContain("20/20 sandbox");
    for (const owner of ["github:9", "nobody"])
      expect(await badge(hub, `model=good:8b&owner=${owner}`)).toContain("unknown model");
  });
});

describe("a suspect", () => {
  const failing = (name, seed, tool = "batch") => trialBy({ name }, { seed, fails: { queue: tool } });
  const marked = async (hub, query = "") => (await hub.json(`/v1/leaderboard?${query}`)).suspectScenarios;

  test("is not marked by one owner's two models, and is shown as that owner's until another sees it", async () => {
    const hub = await openStore();
    await hub.put(await failing("a"), 9);
    await hub.put(await failing("b"), 9, { trust: "community" });
    for (const query of ["", "trust=attested,community"]) expect(await marked(hub, query)).toEqual([]);
    expect(await hub.json("/v1/suspects")).toMatchObject({
      suspects: [],
      oneOwner: { suspects: [{ scenario: "queue", tool: "batch", marked: false, owner: "github:9" }] },
    });
    expect(await hub.text("/suspects")).toMatch(/No scenario is suspect[\s\S]*Seen by one owner[\s\S]*owner-9/);
    await hub.put(await failing("a", 2));
    expect(await marked(hub)).toEqual(["queue"]);
    expect(await marked(hub, "trust=attested,community")).toEqual([]);
    expect(await marked(hub, "trust=community,token")).toEqual(["queue"]);
  });

  test("is not made of another owner's stray failure and a flood, but is of two owners' many", async () => {
    const hub = await openStore();
    for (let seed = 0; seed < 100; seed++)
      await hub.put(await trialBy({ name: "a" }, { seed, fails: seed % 4 ? {} : { queue: null } }), 1);
    await hub.put(await failing("a", 100), 1);
    for (let seed = 0; seed < 20; seed++) await hub.put(await failing("b", seed), 9);
    expect(await marked(hub)).toEqual([]);
    for (let seed = 0; seed < 10; seed++) await hub.put(await failing("c", seed), 2);
    expect(await hub.json("/v1/suspects")).toMatchObject({ suspects: [{ byRate: true, owners: 3, failed: 31 }] });
  });

  test("is not made of a stray failure by inventing the attempts that it is set against", async () => {
    const hub = await openStore();
    for (let seed = 0; seed < 110; seed++)
      await hub.put(await trialBy({ name: "a" }, { seed, fails: seed % 8 ? {} : { queue: seed ? null : "batch" } }), 1);
    await hub.put(await failing("b", 0), 9);
    const { queue: _queue, ...allElse } = failsFor(0);
    for (let seed = 1; seed < 60; seed++) await hub.put(await trialBy({ name: "b" }, { seed, fails: allElse }), 9);
    expect(await marked(hub)).toEqual([]);
  });

  test("for being too hard takes two owners too, even where one floods another's row", async () => {
    const hub = await openStore();
    const stumble = async (name, owner) => {
      for (let seed = 10; seed < 16; seed++)
        await hub.put(await trialBy({ name }, { seed, fails: failsFor(18) }), owner);
    };
    await hub.put(await trialBy({ name: "a" }), 1);
    for (const name of ["a", "b"]) await stumble(name, 9);
    expect(await marked(hub)).toEqual([]);
    expect((await hub.json("/v1/suspects")).oneOwner.tooHard).toMatchObject([{ owner: "github:9" }]);
    await stumble("c", 2);
    expect(await marked(hub)).toEqual(["pipeline"]);
  });

  test.each(["owner", "submissions"])(
    "leaves none of its sender's text once the operator hides the %s",
    async (what) => {
      const hub = await openHub();
      const sent = [];
      for (const name of ["a", "b"]) {
        const made = record({ model: { name }, fails: { queue: "generate_image" } });
        made.surface = { ...made.surface, name: "SPAM", descriptions: { generate_image: "SPAM text" } };
        sent.push(await hub.upload(made, 9));
      }
      const routes = ["/suspects", "/v1/suspects", "/", "/v1/leaderboard", "/leaderboard.svg", "/v1/cohorts"];
      const paths = routes.flatMap((route) => [route, `${route}?cohort=${sent[0].cohort}`]);
      expect(await hub.text("/suspects")).toContain("SPAM text");
      for (const path of what === "owner" ? ["/owners/github:9"] : sent.map(({ id }) => `/submissions/${id}`))
        await hub.admin("PUT", `${path}/hidden`);
      for (const path of paths) expect(await hub.text(path), path).not.toContain("SPAM");
    },
  );
});

describe("a row", () => {
  test("is not reproduced by a copy of its record under new ids, but is on a new seed", async () => {
    const hub = await openHub();
    const original = record();
    await hub.upload(original, 1);
    expect(await hub.upload(vary(original), 9)).toMatchObject({ status: 201 });
    await hub.upload(record({}, 2), 1);
    expect(await rowsOf(hub)).toMatchObject([{ owners: 2, status: "provisional" }]);
    await hub.upload(record({}, 3), 9);
    expect(await rowsOf(hub)).toMatchObject([{ owners: 2, status: "reproduced" }]);
  });

  test("gets its resumed trial, though another owner has finished a copy of the first part", async () => {
    const hub = await openHub();
    const whole = record();
    await hub.upload({ ...whole, attempts: whole.attempts.slice(0, 6) }, 1);
    const stolen = { ...whole, attempts: [...whole.attempts.slice(0, 6), ...record().attempts.slice(6)] };
    expect(await hub.upload(stolen, 9)).toMatchObject({ status: 201 });
    expect(await hub.upload({ ...whole, revision: 2 }, 1)).toMatchObject({
      status: 201,
      counted: true,
      owner: "github:1",
    });
    const copied = await hub.upload({ ...whole, revision: 4 }, 8);
    expect([copied.duplicate, copied.owner]).toEqual([true, undefined]);
  });

  test("shows no message that another owner gives as a quantization", async () => {
    const hub = await openStore();
    for (const quantization of ["Q4_0", "Q8_0"]) await hub.put(await trialBy({ name: "a", quantization }), 1);
    await hub.put(await trialBy({ name: "a", quantization: "99 say: see evil.example" }), 9);
    expect((await hub.text("/")).match(/Against [^:]+/g)).toEqual(["Against Q8_0"]);
  });

  test("is reproduced by an owner's new seeds alone, whatever that owner has copied", async () => {
    const hub = await openStore();
    for (let seed = 0; seed < 10; seed++)
      for (const owner of [1, 9]) await hub.put(await trialBy(GOOD, { seed }), owner);
    await hub.put(await trialBy(GOOD, { seed: 10, fails: failsFor(0) }), 9);
    expect(await rowsOf(hub)).toMatchObject([{ status: "provisional" }]);
  });

  test("gives a hidden trial's seed to the next owner who played it", async () => {
    const hub = await openStore();
    const first = await hub.put(await trialBy(GOOD), 9);
    await hub.put(await trialBy(GOOD), 1);
    await hub.put(await trialBy(GOOD, { seed: 2, fails: failsFor(0) }), 3);
    await hub.put(await trialBy(GOOD, { seed: 3 }), 2);
    await hub.admin("PUT", `/submissions/${first}/hidden`);
    expect(await rowsOf(hub)).toMatchObject([{ owners: 3, status: "reproduced" }]);
  });

  test("keeps its name, size, tier and interval when a third owner invents others", async () => {
    const hub = await openStore();
    for (let seed = 0; seed < 8; seed++) {
      const model = { ...GOOD, loadedBytes: 5e9 + (seed % 2) * 1e8, parameterSize: "8B" };
      await hub.put(await trialBy(model, { seed, fails: failsFor(seed < 4 ? 16 : 18) }), 1 + (seed % 2));
    }
    const [{ model, tier, loadedBytes, interval, conditions, status }] = await rowsOf(hub);
    const invented = { ...GOOD, name: "rude", tier: "junk", loadedBytes: 1e14, parameterSize: "1T" };
    await hub.put(await trialBy(invented, { seed: 99, fails: failsFor(0) }), 9);
    expect(await rowsOf(hub)).toMatchObject([{ model, tier, loadedBytes, interval, conditions, status, owners: 3 }]);
  });

  test("keeps its first owner's size against one other's, and no size where it is hosted", async () => {
    const hub = await openStore();
    for (const [index, loadedBytes] of [5e9, null].entries()) {
      await hub.put(await trialBy({ name: `m${index}`, loadedBytes }), 1);
      await hub.put(await trialBy({ name: `m${index}`, loadedBytes: 1 }, { seed: 2 }), 9);
    }
    expect((await rowsOf(hub)).map(({ loadedBytes }) => loadedBytes)).toEqual([5e9, null]);
  });

  test("takes the name and size on which two later owners agree, over its first owner's", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ ...GOOD, name: "rude", loadedBytes: 1 }), 9);
    for (const owner of [1, 2]) await hub.put(await trialBy(GOOD, { seed: 10 + owner }), owner);
    expect(await rowsOf(hub)).toMatchObject([{ model: "good:8b", loadedBytes: 5e9 }]);
  });

  test("says that it is contested once most owners no longer agree", async () => {
    const hub = await openStore();
    for (const [seed, total] of [20, 20, 0, 0].entries())
      await hub.put(await trialBy(GOOD, { seed, fails: failsFor(total) }), seed + 1);
    expect(await badge(hub, "model=good:8b")).toContain("10/20 reproduced, contested");
  });
});

describe("the leaderboard picture", () => {
  const shown = async (hub, query = "") =>
    (await hub.text(`/leaderboard.svg?${query}`)).split("</desc>")[0].match(/\b(fake|real)-\d+/g);
  const sized = (name, options) => trialBy({ name, loadedBytes: 1e9 }, options);

  test("holds three of an owner's rows that nobody has reproduced: its best", async () => {
    const hub = await openStore();
    await hub.put(await sized("real-1", { fails: failsFor(10) }), 1);
    const ids = [];
    for (let index = 30; index > 0; index--)
      ids[index] = await hub.put(await sized(`fake-${index}`, { seconds: index }), 9);
    for (const query of ["", "theme=dark&cohort=simulated", "vram=8", "trust=attested"])
      expect(await shown(hub, query)).toEqual(["fake-1", "fake-2", "fake-3", "real-1"]);
    expect(await hub.text("/leaderboard.svg")).toContain("27 more models not shown");
    expect(await shown(hub, "provisional=all")).toHaveLength(20);

    await hub.admin("PUT", `/submissions/${ids[1]}/hidden`);
    await hub.put(await sized("fake-2", { seed: 2, seconds: 2 }), 2);
    expect(await shown(hub)).toEqual(["fake-2", "fake-3", "fake-4", "fake-5", "real-1"]);
    await hub.admin("PUT", "/owners/github:9/hidden");
    expect(await shown(hub)).toEqual(["fake-2", "real-1"]);
  });

  test("holds the others' rows under a filter too, behind more than a page of invented ones", async () => {
    const hub = await openStore();
    await hub.put(await sized("real-1", { fails: failsFor(10) }), 1);
    for (let index = 1; index <= 205; index++) await hub.put(await sized(`fake-${index}`, { seconds: index }), 9);
    expect(await shown(hub, "vram=8")).toEqual(["fake-1", "fake-2", "fake-3", "real-1"]);
  });

  test("holds any number of the operator's", async () => {
    const hub = await openStore();
    for (let index = 0; index < 5; index++) await hub.put(await sized(`real-${index}`));
    expect(await shown(hub)).toHaveLength(5);
  });
});
