import { drizzle } from "drizzle-orm/libsql";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { COHORT } from "../../bench/simulations.ts";
import { groupBy } from "../../core/ranking/stats.ts";
import { failsFor, openStore, trialBy } from "../../test/support/hub.ts";
import { catchUp } from "./store/upkeep.ts";

const NEWCOMER = 9;
const NAMES = ["slate:8b", "pebble:4b", "flint"];
const BOARD = `cohort=${COHORT.key}`;

function anyUpload({ owner, name, digest, size, seconds, cohort }) {
  return fc.record({
    owner,
    trust: fc.constantFrom("attested", "community"),
    model: fc.record({ name, digest, loadedBytes: size, tier: fc.constantFrom("local", "hosted") }),
    seed: fc.nat(4),
    total: fc.constantFrom(20, 20, 18, 18, 10, 0),
    wrongCall: fc.option(fc.tuple(fc.constantFrom("queue", "health"), fc.constantFrom("batch", "é:%")), { freq: 2 }),
    seconds,
    cohort,
  });
}

const usual = {
  name: fc.constantFrom(...NAMES),
  digest: fc.constantFrom("aa", "bb"),
  size: fc.constantFrom(5e9, 5.1e9, 9e9, null),
};
const earlierUpload = anyUpload({
  ...usual,
  owner: fc.integer({ min: 1, max: 4 }),
  seconds: fc.constant(1),
  cohort: fc.constant({}),
});
const newcomersUpload = anyUpload({
  owner: fc.constant(NEWCOMER),
  name: fc.oneof(usual.name, fc.constantFrom("\0\ud800</svg>", "'; --", "W".repeat(200), " ")),
  digest: fc.oneof(usual.digest, fc.uuid()),
  size: fc.oneof(usual.size, fc.constantFrom(0, 1, 1e15)),
  seconds: fc.constantFrom(0, 1e15),
  cohort: fc.constantFrom({}, {}, {}, { key: "another" }),
});

async function putAll(hub, uploads) {
  const stored = [];
  for (const { owner, trust, model, total, wrongCall, ...options } of uploads) {
    const fails = { ...failsFor(total), ...(wrongCall && Object.fromEntries([wrongCall])) };
    const trial = await trialBy(model, { ...options, fails });
    stored.push({ ...trial, owner, submission: await hub.put(trial, owner, { trust }) });
  }
  return stored;
}

function hasPair(claims, agree) {
  return claims.some((claim, index) => claims.slice(0, index).some((earlier) => agree(earlier, claim)));
}

/** Each owner's trials that count: its first on each seed. */
function byOwner(trials) {
  const counted = groupBy(trials, ({ owner, seed }) => `${owner} ${seed}`).map(([first]) => first);
  return groupBy(counted, ({ owner }) => String(owner));
}

function sizeOf(own) {
  const sizes = own.flatMap(({ model }) => model.loadedBytes ?? []);
  return sizes.length > 0 ? sizes.reduce((a, b) => a + b) / sizes.length : null;
}

function expectRowHeld(before, after, earlier, sent) {
  const owners = byOwner(earlier);
  const names = owners.map(([{ model }]) => model.name);
  if (hasPair(names, (a, b) => a === b)) expect(after.model).toBe(before.model);
  const areNear = (a, b) => a === b || (a && b && Math.abs(a - b) <= 0.1 * Math.max(a, b));
  if (hasPair(owners.map(sizeOf), areNear)) expect(after.loadedBytes).toBe(before.loadedBytes);
  if (before.status === "reproduced") expect(after.status).toBe("reproduced");
  if (before.owners > 1 && before.status !== "disputed") expect(after.status).not.toBe("disputed");
  const hasNewSeed = sent.some(({ seed }) => earlier.every((trial) => trial.seed !== seed));
  if (!hasNewSeed) expect(after.status === "reproduced").toBe(before.status === "reproduced");
}

test("whatever a new owner uploads, its reach is bounded", async () => {
  const check = async (earlierUploads, newUploads) => {
    const hub = await openStore();
    const earlier = await putAll(hub, earlierUploads);
    const pins = earlier.flatMap(({ owner, model }) =>
      ["", BOARD].map((cohort) => `/badge.svg?model=${model.name}&owner=github:${owner}&${cohort}`),
    );
    const look = async () => ({
      board: await hub.json(`/v1/leaderboard?${BOARD}`),
      pinned: await Promise.all([...new Set(pins)].map(hub.text)),
    });
    const before = await look();
    const sent = await putAll(hub, newUploads);
    const after = await look();

    expect(after.pinned).toEqual(before.pinned);
    for (const row of before.board.rows) {
      const inRow = (trial) => trial.row === row.key && trial.cohort.key === COHORT.key;
      const now = after.board.rows.find(({ key }) => key === row.key);
      expectRowHeld(row, now, earlier.filter(inRow), sent.filter(inRow));
    }

    const failures = earlier.flatMap(({ results }) => results.filter(({ verdict }) => verdict === "FAIL"));
    const { suspects, tooHard } = await hub.json(`/v1/suspects?${BOARD}`);
    for (const { scenario, tool } of suspects)
      expect(failures).toContainEqual(expect.objectContaining({ scenario, wrongTools: [tool] }));
    for (const { scenario } of tooHard) expect(failures).toContainEqual(expect.objectContaining({ scenario }));

    const app = hub.instance();
    const pictured = (await (await app.request(`/leaderboard.svg?${BOARD}`)).text()).match(/\): [\d.]+\/20\./g);
    expect(pictured.length).toBeLessThanOrEqual(before.board.rows.length + 3);
    const pages = ["/", "/?vram=8", "/suspects", "/embed", "/v1/cohorts", "/healthz"];
    for (const path of [...pages, ...after.board.rows.map(({ key }) => `/model?model=${key}&${BOARD}`)])
      expect((await app.request(path)).status, path).toBe(200);
    hub.client.close();
  };
  const many = (upload) => fc.array(upload, { minLength: 1, maxLength: 12, size: "max" });
  await fc.assert(fc.asyncProperty(many(earlierUpload), many(newcomersUpload), check), { seed: 13, numRuns: 15 });
});

test("sums that are kept upload by upload equal those of a hub that never saw what is hidden, and a recount's", async () => {
  const check = async (uploads, hiddenOwner, hiddenUpload) => {
    const [hub, clean] = [await openStore(), await openStore()];
    const stored = await putAll(hub, uploads);
    const hidden = hiddenUpload % uploads.length;
    await hub.admin("PUT", `/submissions/${stored[hidden].submission}/hidden`);
    await hub.admin("PUT", `/owners/github:${hiddenOwner}/hidden`);
    await putAll(
      clean,
      uploads.filter(({ owner }, index) => owner !== hiddenOwner && index !== hidden),
    );
    const routes = ["/v1/leaderboard?", "/v1/suspects?", "/leaderboard.svg?", "/badge.svg?model=flint&"];
    const paths = routes.flatMap((route) => [route, `${route}trust=community`]);
    const look = async (at) => {
      const app = at.instance();
      const texts = await Promise.all(paths.map(async (path) => (await app.request(path)).text()));
      return texts.map((text) => text.replace(/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g, ""));
    };
    const expected = await look(clean);
    expect(await look(hub)).toEqual(expected);
    await clean.client.execute("insert into pending (kind, key) select 'owner', key from owners");
    await catchUp(drizzle(clean.client));
    expect(await look(clean)).toEqual(expected);
    for (const { client } of [hub, clean]) client.close();
  };
  const uploads = fc.array(fc.oneof(earlierUpload, newcomersUpload), { minLength: 1, maxLength: 20, size: "max" });
  await fc.assert(fc.asyncProperty(uploads, fc.constantFrom(1, 2, NEWCOMER), fc.nat(), check), {
    seed: 13,
    numRuns: 8,
  });
});
