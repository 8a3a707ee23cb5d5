import { beforeAll, describe, expect, test } from "vitest";
import { oracleRecords, vary } from "../../../bench/synthetic.ts";
import { suiteCalled, suiteLabels } from "../../../core/tasks/suites/catalog.ts";
import { failsFor, openHub, openStore, TOKEN, trialBy } from "../../../test/support/hub.ts";
import { COMPACT, TOTALS } from "../../../test/support/original.ts";
import { crawl, textOf } from "../../../test/support/pages.ts";

let oracle = null;
beforeAll(async () => {
  [oracle] = await oracleRecords(1);
});
const chosenIn = (html) => [...html.matchAll(/aria-current="true">([^<]*)/g)].map(([, text]) => text);

describe("a suite's pages", () => {
  test.each(suiteLabels())(
    "of %s give each scenario's rule and an example, before anybody has played it",
    async (suite) => {
      const hub = await openStore();
      const app = hub.instance();
      for (const { id } of suiteCalled(suite).scenarios) {
        const html = await (await app.request(`/scenario?suite=${suite}&scenario=${id}`)).text();
        expect(textOf(html), id).toMatch(/What passes .{40,} An example task .{100,}/s);
      }
      expect(textOf(await hub.text(`/suite?suite=${suite}`))).toContain(suiteCalled(suite).about);
    },
  );

  test("give the models' pass rate, without the scripts'", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ name: "a" }, { fails: { queue: null } }), 1);
    await hub.put(await trialBy({ name: "b" }), 1);
    await hub.put(await trialBy({ name: "baseline:oracle", api: "baseline" }), 1);
    expect(textOf(await hub.text("/suite"))).toContain("Count the jobs in the queue 50% pass");
  });
});

describe("a cohort", () => {
  async function hubOfCohorts() {
    const hub = await openStore();
    const cohorts = {
      usual: { surface: "builtin" },
      direct: { surface: "direct" },
      old: { surface: "builtin", suiteVersion: 1 },
      reworded: { surface: "builtin", toolTextHash: "0123456789abcdef" },
    };
    for (const [key, cohort] of Object.entries(cohorts))
      await hub.put(await trialBy({ name: key }, { cohort: { suite: "ladder", suiteVersion: 2, ...cohort, key } }), 1);
    return hub;
  }

  test.each([
    ["suite=ladder", "usual"],
    ["suite=Ladder@1", "old"],
    ["tools=direct", "direct"],
    ["suite=ladder@2&tools=DIRECT", "direct"],
    ["suite=ladder@1&cohort=direct", "direct"],
  ])("is found by its names: %s", async (query, key) => {
    expect((await (await hubOfCohorts()).json(`/v1/leaderboard?${query}`)).cohort.key).toBe(key);
  });

  test("that nobody has played is not replaced by another", async () => {
    expect((await (await hubOfCohorts()).get("/?suite=workshop")).status).toBe(404);
  });

  test("is chosen without the filters of the board before it", async () => {
    const html = await (await hubOfCohorts()).text("/?vram=8&tier=local&trust=attested&q=usual");
    expect(html).toContain('<a href="/?cohort=old">ladder@1</a>');
  });

  test("says what tells it from one with the same suite and tools", async () => {
    const html = await (await hubOfCohorts()).text("/?cohort=reworded");
    expect(chosenIn(html).slice(0, 3)).toEqual(["ladder@2", "builtin", "tool text 01234567"]);
  });
});

describe("filters", () => {
  test("are all shown, whatever their values", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ name: "a" }), 1);
    const html = await hub.text("/?vram=10.5GB&tier=SoTA&trust=token,attested");
    expect(chosenIn(html).slice(-4)).toEqual(["10.5 GB", "sota", "attested", "token"]);
  });

  test("can be cleared on a page that has no choices, which keeps the rest of its address", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ name: "a" }), 1);
    expect(await hub.text("/scenario?scenario=queue&vram=8&trust=attested")).toContain(
      '<a href="/scenario?scenario=queue">Show all',
    );
  });

  test("carry into a link preview's picture", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ name: "a" }), 1);
    expect(await hub.text("/?vram=8")).toContain(
      '<meta property="og:image" content="http://localhost/leaderboard.png?cohort=simulated&amp;vram=8&amp;preview=1"/>',
    );
  });

  test("of trust leave other uploads out of a model's failures and trials", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ name: "a" }), 1);
    const id = await hub.put(await trialBy({ name: "a" }, { seed: 2, fails: failsFor(0) }), 2, { trust: "community" });
    expect(await hub.text("/model?model=a")).toContain(id);
    expect(await hub.text("/model?model=a&trust=attested")).not.toContain(id);
  });
});

describe("a model's failures", () => {
  const ending = (trial, fault) => ({
    ...trial,
    results: trial.results.map((result) => ({ ...result, reason: `the model ${fault} (so)` })),
  });

  test("are counted over all its trials, not only those that the page lists", async () => {
    const hub = await openStore();
    for (let seed = 1; seed <= 45; seed++) {
      const trial = await trialBy({ name: "a" }, { seed, fails: { queue: null } });
      await hub.put(ending(trial, seed <= 3 ? "ran out of time" : "reached the round limit"), 1);
    }
    const html = await hub.text("/model?model=a");
    expect(textOf(html)).toContain("45 of its 450 attempts lost points: used up its rounds (42); ran out of time (3).");
    const older = html.match(/href="([^"]+)">Older trials/)[1].replaceAll("&amp;", "&");
    expect(textOf(await hub.text(older)).match(/seed \d+/g)).toEqual([
      "seed 5",
      "seed 4",
      "seed 3",
      "seed 2",
      "seed 1",
    ]);
  });

  test("leave out a repeated seed and a hidden submission", async () => {
    const hub = await openStore();
    const failing = async (seed) =>
      ending(
        await trialBy({ name: "a" }, { seed, fails: { queue: null } }),
        "repeated one token until the server stopped it",
      );
    for (const seed of [1, 1]) await hub.put(await failing(seed), 1);
    await hub.admin("PUT", `/submissions/${await hub.put(await failing(2), 1)}/hidden`);
    expect(textOf(await hub.text("/model?model=a"))).toContain(
      "1 of its 10 attempts lost points: repeated one token (1).",
    );
  });

  test("still lead to an attempt where an earlier release stored no reasons", async () => {
    const hub = await openStore();
    const id = await hub.put(await trialBy({ name: "a" }, { fails: { queue: null } }), 1);
    await hub.client.execute("delete from verdicts");
    expect(await hub.text("/model?model=a")).toContain(`href="/submissions/${id}/queue" title="seed 1">0</a>`);
  });
});

test("an attempt's page has the hub's verdict, and not the record's claim", async () => {
  const hub = await openHub();
  const forged = { ...vary(oracle, { fails: { pipeline: null } }), checksVersion: 9 };
  forged.attempts[9].result = { verdict: "PASS", score: 2, reason: "trust me" };
  const text = textOf(await hub.text(`/submissions/${(await hub.upload(forged)).id}/pipeline`));
  expect(text).toContain("FAIL the server accepted no job");
  expect(text).not.toContain("trust me");
});

test("an attempt's page links a refusal and a job to the calls that caused them", async () => {
  const hub = await openHub();
  const html = await hub.text(`/submissions/${(await hub.upload(vary(oracle))).id}/breakfix`);
  const [refusal, job] = [...html.matchAll(/href="#call-(\d+)"/g)].map(([, call]) => call);
  expect(html).toContain(`<li id="call-${refusal}" class="call failed">`);
  expect(html).toContain(`<li id="call-${job}" class="call">`);
  expect(textOf(html)).toMatch(/Graphs refused in call \d+ , for lack of \S+\.safetensors/);
});

describe("an owner's page", () => {
  test("is in a list that every page links to, unless the owner is hidden", async () => {
    const hub = await openStore();
    for (const [seed, owner] of [8, 7, 7, 9].entries()) await hub.put(await trialBy({ name: "a" }, { seed }), owner);
    await hub.admin("PUT", "/owners/github:9/hidden");
    expect(await hub.text("/")).toContain('href="/owners">Owners');
    expect(textOf(await hub.text("/owners"))).toMatch(/Find owner-7 owner-8$/);
    expect(textOf(await hub.text("/owners?q=ER-8"))).toMatch(/Find owner-8$/);
  });

  test.each(["github:7", "7", "Owner-7"])("is found by %s, and has that owner's submissions alone", async (owner) => {
    const hub = await openStore();
    await hub.put(await trialBy({ name: "mine" }), 7);
    await hub.put(await trialBy({ name: "theirs" }), 8);
    expect(textOf(await hub.text(`/owner?owner=${owner}`)).match(/mine|theirs/g)).toEqual(["mine"]);
  });

  test("is gone once the owner is hidden", async () => {
    const hub = await openStore();
    await hub.put(await trialBy({ name: "mine" }), 7);
    await hub.admin("PUT", "/owners/github:7/hidden");
    expect((await hub.get("/owner?owner=github:7")).status).toBe(404);
  });
});

test("two models with no seed in common are compared by their scores, and their attempts can still be read", async () => {
  const hub = await openStore();
  await hub.put(await trialBy({ name: "a" }), 1);
  await hub.put(await trialBy({ name: "b" }, { seed: 2, fails: { queue: null } }), 2);
  const html = await hub.text("/versus?a=a&b=b");
  expect(textOf(html)).toMatch(
    /Too few trials to tell: A scores 2 points more than B, over all.*queue 2 0 side by side/s,
  );
});

test("the board, a model's page and the comparison give one verdict, paired by seed", async () => {
  const hub = await openStore();
  for (let seed = 1; seed <= 5; seed++) {
    await hub.put(await trialBy({ name: "m:q8_0" }, { seed, fails: failsFor(22 - 2 * seed) }), 1);
    await hub.put(await trialBy({ name: "m:q4_0" }, { seed, fails: failsFor(20 - 2 * seed) }), 2);
  }
  for (const path of ["/", "/model?model=m:q4_0"])
    expect(await hub.text(path)).toContain("Against Q8_0: -2 (95%: -3 to -1), worse");
  expect(textOf(await hub.text("/versus?a=m:q4_0&b=m:q8_0")).match(/\w is better:|No clear difference/g)).toEqual([
    "B is better:",
  ]);
});

test("the attempts that are put side by side differ, though one owner's on that seed does not", async () => {
  const hub = await openStore();
  const failed = await hub.put(await trialBy({ name: "a" }, { fails: { queue: null } }), 1);
  for (const name of ["a", "b"]) await hub.put(await trialBy({ name }), 2);
  expect(await hub.text("/versus?a=a&b=b")).toMatch(new RegExp(`a=${failed}&amp;b=[^"]+scenario=queue">side by side`));
});

test("a suspect's list of attempts says when it is cut short", async () => {
  const hub = await openStore();
  for (let owner = 1; owner <= 6; owner++) {
    await hub.put(await trialBy({ name: `m${owner}` }, { fails: { queue: "batch" } }), owner);
    if (owner === 5) expect(await hub.text("/suspects")).not.toContain("These are");
  }
  expect(await hub.text("/suspects")).toContain("These are 5 of the 6.");
});

test("one owner's many cohorts take little room among a board's choices", async () => {
  const hub = await openStore();
  await hub.put(await trialBy({ name: "a" }), 1);
  for (let index = 0; index < 20; index++)
    await hub.put(
      await trialBy({ name: "a" }, { cohort: { key: `c${index}`, surface: `${index}`.padEnd(200, "!") } }),
      9,
    );
  const [choices] = textOf(await hub.text("/?vram=8")).match(/Suite .* My card/);
  expect(choices.length).toBeLessThan(350);
  expect(choices).toContain("more…");
  expect(await hub.text("/cohorts")).toContain("/?cohort=c19");
});

test("an imported cohort's pages do not say that a server was watched", async () => {
  const hub = await openHub();
  await hub.post(JSON.stringify(COMPACT), TOKEN, { path: "/v1/imports" });
  for (const path of ["/", "/suite"]) {
    const text = textOf(await hub.text(path));
    expect(text).toContain("unverified");
    expect(text).not.toMatch(/what the server (really )?did/);
  }
});

test("a huge transcript makes no huge page, and its end is still shown", async () => {
  const [hub, record] = [await openHub(), vary(oracle)];
  const remarks = Array.from({ length: 300 }, () => ({ role: "assistant", text: "'".repeat(10_000) }));
  record.attempts[0].transcript.push(...remarks, { role: "assistant", text: "the last word" });
  const html = await hub.text(`/submissions/${(await hub.upload(record)).id}/health`);
  expect(html.length).toBeLessThan(3_000_000);
  expect(textOf(html)).toMatch(/left out here. The signed record has them.*the last word/);
});

describe("an error", () => {
  test.each([
    ["/model?model=nobody", 404],
    ["/submissions/x/queue", 404],
    ["/scenario?scenario=nothing", 404],
    ["/?vram=big", 400],
    ["/side-by-side", 404],
    ["/nowhere", 404],
  ])("at %s is a page", async (path, status) => {
    const response = await (await openStore()).get(path);
    expect([response.status, response.headers.get("content-type")]).toEqual([status, "text/html; charset=UTF-8"]);
    expect(await response.text()).toContain("Go to the leaderboard");
  });

  test("of the API is JSON, even for a browser", async () => {
    const app = (await openStore()).instance();
    const response = await app.request("/v1/nowhere", { headers: { accept: "text/html" } });
    expect(await response.json()).toMatchObject({ code: "not_found" });
  });

  test("is JSON for a client that asks for that", async () => {
    const response = await (await openStore())
      .instance()
      .request("/?vram=big", { headers: { accept: "application/json" } });
    expect(await response.json()).toMatchObject({ code: "bad_query" });
  });
});

test("every link of a hub with played and imported results leads somewhere", async () => {
  const hub = await openHub();
  await hub.upload(vary(oracle, { model: { name: "a:q8_0", quantization: "Q8_0" }, fails: { queue: "batch" } }), 1);
  await hub.upload(vary(oracle, { model: { name: "b" }, fails: { queue: "batch", health: null } }), 2);
  for (const file of [COMPACT, TOTALS]) await hub.post(JSON.stringify(file), TOKEN, { path: "/v1/imports" });
  const { broken, paths } = await crawl(hub.url, ["/", "/versus?a=a:q8_0&b=b", "/cohorts"]);
  expect(broken).toEqual([]);
  expect(paths).toEqual(expect.arrayContaining(["/owner", "/scenario", "/side-by-side", "/embed", "/glossary"]));
});
