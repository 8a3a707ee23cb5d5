import { type Client, createClient } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql";
import type { RunRecord } from "../core/record/schema.ts";
import { figure } from "../core/record/text.ts";
import "../core/system/jsx.ts";
import { leaderboardPng } from "../core/system/leaderboard-png.ts";
import { readConfig } from "../hub/src/config.ts";
import { catchUp } from "../hub/src/store/upkeep.ts";
import { inScratch, judge, note, timed } from "./measure.ts";
import { HAS_SQLD, startSqld } from "./sqld.ts";
import { envelopeOf, oracleRecords, vary } from "./synthetic.ts";

// How a hub's work grows with what it holds, on a libSQL server, which says itself how many rows each statement read.

const { createApp } = await import("../hub/src/app.ts");

const MODELS = 20;
const config = readConfig({ ARENA_HUB_TOKEN: "bench" });

/** In SQL, for copy number `n` of a submission: its owner's number, and what is added to its row's key and its name. */
interface Spread {
  unit: string;
  owner: string;
  suffix: string;
}

/** Twenty models and ten owners, on ever more seeds. */
const RUNS: Spread = { unit: "runs", owner: "n % 10", suffix: "''" };
/** Five owners a model, and twenty models an owner. */
const PAIRS: Spread = { unit: "pairs", owner: "n", suffix: "iif(n < 5, '', '-' || (n / 5))" };

/** Asks an instance that has remembered nothing. */
async function ask(client: Client, path: string, init?: RequestInit): Promise<void> {
  const response = await createApp({ config, db: () => drizzle(client), drawPng: leaderboardPng }).request(path, init);
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
}

async function upload(client: Client, record: RunRecord, index: number): Promise<void> {
  const model = { name: `model-${index}`, quantization: "Q4_0", loadedBytes: 5e9 + ((index * 37) % 100) * 1e8 };
  const body = await envelopeOf(vary(record, { model, fails: index % 2 ? { pipeline: "batch" } : {} }));
  await ask(client, "/v1/submissions", { method: "POST", body, headers: { authorization: "Bearer bench" } });
}

/** Copies the stored submissions, with their marks. Copies get stub documents. */
async function grow(client: Client, size: number, { owner, suffix }: Spread): Promise<void> {
  const copies = `with recursive copies(n) as (select 1 union all select n + 1 from copies where n < ${size / MODELS - 1})`;
  const name = `(model ->> 'name') || ${suffix}`;
  await client.executeMultiple(`
    insert into submissions
      (id, owner, trust, source, receivedAt, size, cohort, row, draw, complete, model, name, brief, tally, checksVersion)
    ${copies} select id || '-' || n, iif(${owner} = 0, 'operator', 'github:' || (${owner})), 'attested', source, receivedAt,
      size, cohort, row || ${suffix}, 'copy ' || n, complete, json_set(model, '$.name', ${name}), json_quote(${name}), brief,
      json_set(tally, '$.seconds', n), checksVersion
    from submissions, copies;
    insert into marks ${copies} select mark || '-' || n, submission || '-' || n from marks, copies order by 1;
    insert or ignore into documents select id, zeroblob(100) from submissions;
    insert or ignore into owners (key, name) select distinct owner, owner from submissions;
    insert into pending (kind, key) select 'owner', key from owners`);
}

/** The rows that an upload reads in a hub of that size, and then each path. */
async function countReads(url: string, size: number, spread: Spread, paths: string[]): Promise<number[]> {
  const [first, second] = (await oracleRecords(2)) as [RunRecord, RunRecord];
  const plain = createClient({ url });
  for (let index = 0; index < MODELS; index++) await upload(plain, first, index);
  await grow(plain, size, spread);
  const ms = await timed(() => catchUp(drizzle(plain)));
  note(`summing and ranking ${size} ${spread.unit}, as a migration does: ${figure(ms / 1000)} s`);

  let read = 0;
  const counting = createClient({
    url,
    async fetch(request: Request): Promise<Response> {
      const response = await fetch(request);
      for (const [, count] of (await response.clone().text()).matchAll(/"rows_read":(\d+)/g)) read += Number(count);
      return response;
    },
  });
  await upload(counting, second, 0);
  const reads = [read];
  for (const path of paths) {
    read = 0;
    await ask(counting, path);
    reads.push(read);
  }
  return reads;
}

async function compareSizes(spread: Spread, paths: string[], atMost: number): Promise<void> {
  if (!HAS_SQLD) return note("skipped: there is no libSQL server for this system");
  const measure = (size: number): Promise<number[]> =>
    inScratch(async (folder) => {
      const { url, stop } = await startSqld(folder);
      return countReads(url, size, spread, paths).finally(stop);
    });
  const [large, small] = [await measure(100_000), await measure(1_000)];
  for (const [index, what] of ["an upload", ...paths].entries()) {
    const [many = 0, few = 0] = [large[index], small[index]];
    judge(`rows read for ${what} at 100,000 ${spread.unit} over 1,000`, many / few, { atMost }, `${many} and ${few}`);
  }
}

export function growth(): Promise<void> {
  return compareSizes(RUNS, ["/"], 1.5);
}

export function crowd(): Promise<void> {
  return compareSizes(PAIRS, ["/", "/v1/leaderboard", "/leaderboard.svg", "/suspects", "/badge.svg?model=model-1"], 2);
}
