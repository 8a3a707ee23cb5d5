import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { createClient } from "@libsql/client/web";
import { drizzle } from "drizzle-orm/libsql/web";
import { expect, onTestFinished, test } from "vitest";
import { EXAMPLES } from "../../bench/hostile/attacks.ts";
import { HAS_SQLD, startSqld } from "../../bench/sqld.ts";
import { envelopeOf, oracleRecords, vary } from "../../bench/synthetic.ts";
import { sha256 } from "../../core/record/json.ts";
import { leaderboardPng } from "../../core/system/leaderboard-png.ts";
import { exec, ROOT, scratch } from "../../test/support/arena.ts";
import { clientOf, fakeIssuer, rebuild, TOKEN } from "../../test/support/hub.ts";
import { createApp } from "./app.ts";
import { readConfig } from "./config.ts";

Object.assign(process.env, {
  WRANGLER_SEND_METRICS: "false",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_HIDE_BANNER: "true",
});

/** The digests of PNGs that are asked for at once. */
function pngsFrom(get) {
  const digests = ["light", "dark", "dark"].map(async (theme) => {
    const response = await get(`/leaderboard.png?theme=${theme}`);
    expect(response.status).toBe(200);
    return sha256(new Uint8Array(await response.arrayBuffer()));
  });
  return Promise.all(digests);
}

test.skipIf(!HAS_SQLD)(
  "the Worker's bundle runs in workerd, against a libSQL server over HTTP",
  { timeout: 300_000 },
  async () => {
    const [sqld, issuer, oracles] = [
      await startSqld(join(scratch(), "db")),
      await fakeIssuer(),
      await oracleRecords(4),
    ];
    onTestFinished(sqld.stop);
    const [oracle] = oracles;
    // The operator's own command, which must find nothing left to do.
    expect((await exec("npm", ["run", "hub:migrate"], { env: { TURSO_DATABASE_URL: sqld.url } })).code).toBe(0);
    const { unstable_startWorker } = await import("wrangler");
    const variables = { TURSO_DATABASE_URL: sqld.url, ARENA_HUB_TOKEN: TOKEN, ARENA_HUB_OIDC_ISSUER: issuer.url };
    const worker = await unstable_startWorker({
      config: join(ROOT, "wrangler.toml"),
      bindings: Object.fromEntries(
        Object.entries(variables).map(([name, value]) => [name, { type: "plain_text", value }]),
      ),
      dev: {
        server: { hostname: "127.0.0.1", port: 0 },
        inspector: false,
        watch: false,
        persist: false,
        logLevel: "none",
      },
    });
    onTestFinished(() => worker.dispose());
    const hub = clientOf((await worker.url).origin, issuer);

    const records = Array.from({ length: 12 }, (_, index) =>
      vary(oracles[index % 4], { model: { name: `m${index % 3}`, quantization: "Q8_0" }, fails: { queue: "lure" } }),
    );
    const answers = await Promise.all(
      [...records, ...records].map((record, index) => hub.upload(record, 1 + (index % 4))),
    );
    expect(answers.map(({ status }) => status).sort()).toEqual([...Array(12).fill(200), ...Array(12).fill(201)]);
    const board = await hub.json("/v1/leaderboard");
    expect(board).toMatchObject({
      rows: Array(3).fill({ score: 18, owners: 4, status: "reproduced" }),
      suspectScenarios: ["queue"],
    });
    for (const svg of await Promise.all(
      ["light", "dark", "dark"].map((theme) => hub.text(`/leaderboard.svg?theme=${theme}`)),
    ))
      expect(svg).toMatch(/^<svg.*>m2<\/text>/);
    expect(await hub.text("/badge.svg?model=m1")).toContain("18/20");
    expect(await hub.text("/badge.svg?model=m1&owner=github:2&quantization=q8_0")).toContain("run by owner-2");
    expect(await hub.text("/leaderboard.svg?vram=8&trust=attested")).toContain("fit a 8 GB card");
    const pages = ["/", "/suspects", "/suspects?trust=attested", "/model?model=m0", `/submissions/${answers[0].id}`];
    for (const path of pages) expect(await hub.text(path)).toContain("queue");
    await rebuild(hub);
    expect(await hub.json("/v1/leaderboard")).toEqual(board);

    for (const path of [`/submissions/${answers[0].id}/hidden`, "/owners/github:2/hidden"])
      for (const method of ["PUT", "DELETE"])
        expect(await hub.admin(method, path)).toMatchObject({ hidden: method === "PUT" });
    expect(await hub.json("/v1/leaderboard")).toEqual(board);
    const odd = await hub.upload(
      vary(oracle, { model: { name: "half \ud800 pair \0", tier: "\udc00" }, fails: { queue: "lure" } }),
      5,
    );
    expect(odd.status).toBe(201);
    expect(await hub.json("/v1/leaderboard")).toMatchObject({ rows: { length: 4 }, suspectScenarios: ["queue"] });

    await hub.upload(vary(oracle, { model: { name: "通义 한국 نموذج מודל 🦙" } }), 6);
    const client = createClient({ url: sqld.url });
    onTestFinished(() => client.close());
    const drawnInWorker = await pngsFrom((path) => fetch(hub.url + path));
    // Node finds them in the database, and then, without them, draws the same bytes.
    for (const drawPng of [undefined, leaderboardPng]) {
      const app = createApp({ config: readConfig({}), db: () => drizzle(client), drawPng });
      expect(await pngsFrom((path) => app.request(path))).toEqual(drawnInWorker);
      await client.execute("delete from pictures");
    }

    const hostile = [];
    for (const attack of Object.values(EXAMPLES)) hostile.push((await hub.post(await attack(), TOKEN)).status);
    // The last has the first one's ids, which is found once it has been scored.
    expect(hostile).toEqual([201, 413, 200]);

    const gzipped = { headers: { "content-encoding": "gzip" } };
    expect((await hub.post(gzipSync(await envelopeOf(vary(oracle))), TOKEN, gzipped)).status).toBe(201);
    expect((await hub.post(gzipSync(Buffer.alloc(50_000_000)), TOKEN, gzipped)).status).toBe(413);
    await sqld.stop();
    expect(await hub.upload(vary(oracle))).toMatchObject({
      status: 503,
      detail: expect.not.stringContaining("127.0.0.1"),
    });
  },
);
