import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { type Client, createClient } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql";
import { Hono } from "hono";
import { sum } from "../core/ranking/stats.ts";
import type { RunRecord } from "../core/record/schema.ts";
import { figure } from "../core/record/text.ts";
import { nodeTypesetter } from "../core/system/fonts.ts";
import { serve } from "../core/system/serve.ts";
import { createApp } from "../hub/src/app.ts";
import { readConfig } from "../hub/src/config.ts";
import { openDatabase } from "../hub/src/node.ts";
import { catchUp } from "../hub/src/store/upkeep.ts";
import { byTurns, judge, note, timed } from "./measure.ts";
import { HAS_SQLD, startSqld } from "./sqld.ts";
import { envelopeOf, inScratch, oracleRecords, vary } from "./synthetic.ts";

const [MODELS, OWNERS] = [20, 10];
const config = readConfig({ ARENA_HUB_TOKEN: "bench" });

function appOn(client: Client): Hono {
  return createApp({ config, db: () => drizzle(client), typesetter: nodeTypesetter });
}

async function upload(app: Hono, body: string): Promise<void> {
  const response = await app.request("/v1/submissions", {
    method: "POST",
    body,
    headers: { authorization: "Bearer bench" },
  });
  if (response.status !== 201) throw new Error(await response.text());
}

function trialOf(record: RunRecord, index: number): Promise<string> {
  return envelopeOf(
    vary(record, { model: { name: `model-${index % MODELS}` }, fails: index % 2 ? { pipeline: "batch" } : {} }),
  );
}

async function stock(app: Hono, record: RunRecord): Promise<void> {
  for (let index = 0; index < MODELS; index++) await upload(app, await trialOf(record, index));
}

async function requestsPerSecond(url: string): Promise<number> {
  const worker = new Worker(new URL("load.ts", import.meta.url), {
    workerData: { url, seconds: 1.5, connections: 16 },
  });
  const [rate] = await once(worker, "message");
  await worker.terminate();
  return rate;
}

export async function pictures(): Promise<void> {
  const [record] = await oracleRecords(1);
  await inScratch(async (folder) => {
    const client = await openDatabase(join(folder, "hub.db"));
    const app = appOn(client);
    const hub = await serve(app.fetch);
    await stock(app, record as RunRecord);
    for (const path of ["/leaderboard.svg?theme=dark", "/badge.svg?model=model-1"]) {
      const bytes = new Uint8Array(await (await fetch(hub.url + path)).arrayBuffer());
      const bare = await serve(
        new Hono().get("/*", (c) => c.body(bytes, 200, { "content-type": "image/svg+xml" })).fetch,
      );
      const [ours, theirs] = await byTurns(
        7,
        () => requestsPerSecond(hub.url + path),
        () => requestsPerSecond(bare.url + path),
      );
      judge(
        `warm ${path} over a bare route`,
        ours / theirs,
        { atLeast: 0.7 },
        `${figure(ours, 0)} and ${figure(theirs, 0)} a second, ${bytes.length} bytes`,
      );
      await bare.close();
    }
    await hub.close();
    client.close();
  });
}

/** Copies the stored submissions, with their marks and reaches, under more owners and seeds. Copies get stub documents. */
async function grow(client: Client, runs: number): Promise<void> {
  const copies = `with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ${runs / MODELS - 1})`;
  const owner = `iif(n % ${OWNERS} = 0, 'operator', 'github:' || (n % ${OWNERS}))`;
  for (const statement of [
    `insert into submissions (id, owner, trust, source, receivedAt, size, cohort, row, draw, complete, model, brief, tally)
     ${copies} select id || '-' || n, ${owner}, trust, source, receivedAt, size, cohort, row, 'copy ' || n, complete, model, brief, tally from submissions, copies`,
    `insert into marks ${copies} select mark || '-' || n, submission || '-' || n from marks, copies order by 1`,
    "insert or ignore into documents select id, zeroblob(100) from submissions",
    "insert or ignore into owners (key, name) select distinct owner, owner from submissions",
    "insert into pending (kind, key) select 'owner', key from owners",
  ]) {
    await client.execute(statement);
  }
  await catchUp(drizzle(client));
}

/** A hub of `runs` stored runs on a libSQL server, which says itself how many rows each statement read. */
async function hubOf(folder: string, runs: number, record: RunRecord) {
  const sqld = await startSqld(join(folder, String(runs)));
  let rowsRead = 0;
  const counting = async (request: Request): Promise<Response> => {
    const response = await fetch(request);
    rowsRead += sum(
      [...(await response.clone().text()).matchAll(/"rows_read":(\d+)/g)].map(([, count]) => Number(count)),
    );
    return response;
  };
  const client = createClient({ url: sqld.url, fetch: counting });
  await stock(appOn(client), record);
  await grow(client, runs);
  const rowsFor = async (work: () => unknown): Promise<number> => {
    rowsRead = 0;
    await work();
    return rowsRead;
  };
  return { client, rowsFor, stop: sqld.stop, app: appOn(client), uploads: 0 };
}

export async function growth(): Promise<void> {
  if (!HAS_SQLD) return note("skipped: there is no libSQL server for this system");
  const [first, ...later] = (await oracleRecords(4)) as [RunRecord, ...RunRecord[]];
  await inScratch(async (folder) => {
    const hubs = [await hubOf(folder, 100_000, first), await hubOf(folder, 1_000, first)] as const;
    const next = (hub: (typeof hubs)[0]): Promise<string> =>
      trialOf(later[Math.floor(hub.uploads / MODELS)] as RunRecord, hub.uploads++);
    const compare = async (
      what: string,
      rounds: number,
      measure: (hub: (typeof hubs)[0]) => Promise<number>,
    ): Promise<void> => {
      const [large, small] = await byTurns(
        rounds,
        () => measure(hubs[0]),
        () => measure(hubs[1]),
      );
      judge(
        `${what} at 100,000 runs over 1,000`,
        large / small,
        { atMost: 1.5 },
        `${figure(large)} and ${figure(small)}`,
      );
    };
    try {
      await compare("ms an ingest", 41, async (hub) => next(hub).then((body) => timed(() => upload(hub.app, body))));
      await compare("rows read an ingest", 3, async (hub) =>
        next(hub).then((body) => hub.rowsFor(() => upload(hub.app, body))),
      );
      await compare("rows read a cold board", 1, (hub) =>
        hub.rowsFor(() => appOn(hub.client).request("/v1/leaderboard")),
      );
    } finally {
      for (const hub of hubs) await hub.stop();
    }
  });
}
