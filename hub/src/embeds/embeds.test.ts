import { PNG } from "pngjs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openStore, trialBy } from "../../../test/support/hub.ts";
import { PNGS_A_MINUTE } from "./png.ts";

/** An instance whose clock stands still, and whose PNGs are their posters as JSON. */
async function countingHub(cohorts = ["simulated"]) {
  const store = await openStore();
  for (const key of cohorts)
    await store.put(await trialBy({ name: `m-${key}`, loadedBytes: 2 ** 30 }, { cohort: { key } }));
  const drawPng = vi.fn(async (poster, theme) => new TextEncoder().encode(JSON.stringify([poster, theme])));
  const app = store.instance({ drawPng });
  vi.setSystemTime(new Date("2030-01-01T00:00:20Z"));
  onTestFinished(vi.useRealTimers);
  return { store, app, drawPng, png: (query) => app.request(`/leaderboard.png?${query}`) };
}

async function spentHub(cohorts) {
  const hub = await countingHub(cohorts);
  for (let card = 0; card < PNGS_A_MINUTE; card++) expect((await hub.png(`vram=${10 + card}`)).status).toBe(200);
  return hub;
}

test("a hub with no rows serves a PNG", async () => {
  const response = await (await openStore()).get("/leaderboard.png");
  expect(response.headers.get("content-type")).toBe("image/png");
  expect(PNG.sync.read(Buffer.from(await response.arrayBuffer())).width).toBe(1500);
});

test("the PNG takes the SVG's query", async () => {
  const { png } = await countingHub();
  const [poster, theme] = await (await png("theme=dark&vram=8")).json();
  expect([theme, poster.notes.at(-1)]).toEqual(["dark", expect.stringContaining("fit a 8 GB card")]);
  expect([(await png("theme=pink")).status, (await png("cohort=none")).status]).toEqual([400, 404]);
});

test("made-up addresses that show the same share one PNG", async () => {
  const { png, drawPng } = await countingHub();
  for (let index = 0; index < 20; index++) expect((await png(`tier=made-up-${index}&x=${index}`)).status).toBe(200);
  expect(drawPng).toHaveBeenCalledTimes(1);
});

test("a PNG that cannot be kept is served all the same", async () => {
  const { store, png } = await countingHub();
  await store.client.execute("create trigger full before insert on pictures begin select raise(abort, 'full'); end");
  const log = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  expect([(await png("")).status, log.mock.calls.length]).toEqual([200, 1]);
});

describe("when made-up filters have spent the minute's allowance", () => {
  test("a new filtered PNG is refused until the next minute", async () => {
    const { png, drawPng } = await spentHub();
    const refused = await png("vram=99");
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "40"]);
    expect(drawPng).toHaveBeenCalledTimes(PNGS_A_MINUTE);
    vi.setSystemTime(Date.now() + 40_000);
    expect((await png("vram=99")).status).toBe(200);
  });

  test("a PNG that was drawn before is served from the database", async () => {
    const { png } = await spentHub();
    vi.setSystemTime(Date.now() + 31_000);
    expect((await png("vram=10")).status).toBe(200);
  });

  test("whole boards are still drawn", async () => {
    const { png } = await spentHub(["a", "b"]);
    for (const query of ["", "cohort=a", "cohort=b"]) expect((await png(query)).status).toBe(200);
  });

  test("every SVG is still drawn", async () => {
    const { app } = await spentHub();
    for (let vram = 4; vram < 4 + 2 * PNGS_A_MINUTE; vram++)
      expect(await (await app.request(`/leaderboard.svg?vram=${vram}`)).text()).toContain(
        `>Models that fit a ${vram} GB`,
      );
  });
});

test("many cohorts spend their own allowance, and never the default board's", async () => {
  const keys = Array.from({ length: PNGS_A_MINUTE + 3 }, (_, index) => `c${index}`);
  const { png } = await countingHub(keys);
  const statuses = [];
  for (const key of keys) statuses.push((await png(`cohort=${key}`)).status);
  expect(statuses.filter((status) => status === 429)).toHaveLength(2);
  expect((await png("theme=dark")).status).toBe(200);
});

test("a cohort that is asked for by name spends that allowance too", async () => {
  const { store, png } = await countingHub();
  const statuses = [];
  for (let index = 0; index <= PNGS_A_MINUTE; index++)
    await store.put(await trialBy({ name: "a" }, { cohort: { key: `n${index}`, surface: `tools-${index}` } }), 1);
  for (let index = 0; index <= PNGS_A_MINUTE; index++) statuses.push((await png(`tools=tools-${index}`)).status);
  expect(statuses).toEqual([...Array(PNGS_A_MINUTE).fill(200), 429]);
});

test("a link's preview has the top of the board alone", async () => {
  const store = await openStore();
  for (let index = 0; index < 8; index++) await store.put(await trialBy({ name: `m${index}` }));
  expect(await store.text("/leaderboard.svg?preview=1")).toContain("2 more models not shown");
});

test("an SVG that has not changed is not sent again", async () => {
  const { app } = await countingHub();
  const etag = (await app.request("/leaderboard.svg")).headers.get("etag");
  const statusOf = async (path) => (await app.request(path, { headers: { "if-none-match": etag } })).status;
  expect([await statusOf("/leaderboard.svg"), await statusOf("/leaderboard.svg?theme=dark")]).toEqual([304, 200]);
});

test("the picture of an imported cohort says that it has no evidence, and explains no status", async () => {
  const store = await openStore();
  await store.put(await trialBy({ name: "old", api: "imported" }, { cohort: { key: "old", kind: "imported" } }));
  const svg = await store.text("/leaderboard.svg?cohort=old");
  expect(svg).toContain("no evidence");
  expect(svg).not.toContain("Reproduced");
});
