import { join } from "node:path";
import { type Client, createClient } from "@libsql/client";
import { drizzle } from "drizzle-orm/libsql";
import { sum } from "../core/ranking/stats.ts";
import type { RunRecord } from "../core/record/schema.ts";
import { figure } from "../core/record/text.ts";
import { catchUp } from "../hub/src/store/upkeep.ts";
import { appOn, MODELS, stock, trialOf, upload } from "./hub.ts";
import { byTurns, judge, note, timed } from "./measure.ts";
import { HAS_SQLD, startSqld } from "./sqld.ts";
import { inScratch, oracleRecords } from "./synthetic.ts";

// How a hub's work grows with what it holds, on a libSQL server, which says itself how many rows each statement read.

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

async function hubOf(folder: string, size: number, spread: Spread, [first, ...later]: RunRecord[]) {
  const sqld = await startSqld(join(folder, String(size)));
  const plain = createClient({ url: sqld.url });
  let read: number[] = [];
  const counting = createClient({
    url: sqld.url,
    async fetch(request: Request): Promise<Response> {
      const response = await fetch(request);
      const counts = [...(await response.clone().text()).matchAll(/"rows_read":(\d+)/g)];
      read.push(...counts.map(([, count]) => Number(count)));
      return response;
    },
  });
  try {
    await stock(appOn(plain), first as RunRecord);
    await grow(plain, size, spread);
    const ms = await timed(() => catchUp(drizzle(plain)));
    note(`summing and ranking ${size} ${spread.unit}, as a migration does: ${figure(ms / 1000)} s`);
  } catch (error) {
    await sqld.stop();
    throw error;
  }
  let uploads = 0;
  return {
    plain,
    stop: sqld.stop,
    nextTrial: () => trialOf(later[Math.floor(uploads / MODELS)] as RunRecord, uploads++),
    /** The rows that each of its statements read. */
    async readsOf(work: (client: Client) => unknown): Promise<number[]> {
      read = [];
      await work(counting);
      return read;
    },
  };
}
type Grown = Awaited<ReturnType<typeof hubOf>>;
type Compare = (
  what: string,
  rounds: number,
  measure: (hub: Grown) => Promise<number>,
  atMost?: number,
) => Promise<void>;

/** Visitors who all come at once, to an instance that has remembered nothing. */
async function visit(client: Client, path: string, visitors = 1): Promise<void> {
  const app = appOn(client);
  for (const response of await Promise.all(Array.from({ length: visitors }, () => app.request(path))))
    if (response.status !== 200) throw new Error(`${path}: ${await response.text()}`);
}

async function compareSizes(spread: Spread, more: (compare: Compare, large: Grown) => Promise<void>): Promise<void> {
  if (!HAS_SQLD) return note("skipped: there is no libSQL server for this system");
  const records = await oracleRecords(4);
  await inScratch(async (folder) => {
    const hubs: Grown[] = [];
    try {
      for (const size of [100_000, 1_000]) hubs.push(await hubOf(folder, size, spread, records));
      const [large, small] = hubs as [Grown, Grown];
      const compare: Compare = async (what, rounds, measure, atMost) => {
        const [many, few] = await byTurns(
          rounds,
          () => measure(large),
          () => measure(small),
        );
        const [title, detail] = [`${what} at 100,000 ${spread.unit} over 1,000`, `${figure(many)} and ${figure(few)}`];
        if (atMost) judge(title, many / few, { atMost }, detail);
        else note(`${title}: ${figure(many / few, 3)}; ${detail}`);
      };
      await more(compare, large);
      const timeIngest = (hub: Grown) => hub.nextTrial().then((body) => timed(() => upload(appOn(hub.plain), body)));
      const countIngest = async (hub: Grown): Promise<number> => {
        const body = await hub.nextTrial();
        return sum(await hub.readsOf((client) => upload(appOn(client), body)));
      };
      await compare("ms an ingest", 41, timeIngest, 1.5);
      await compare("rows read an ingest", 3, countIngest, 1.5);
    } finally {
      for (const hub of hubs) await hub.stop();
    }
  });
}

async function rowsRead(hub: Grown, path: string): Promise<number> {
  return sum(await hub.readsOf((client) => visit(client, path)));
}

export function growth(): Promise<void> {
  return compareSizes(RUNS, (compare) => compare("rows read a cold board", 1, (hub) => rowsRead(hub, "/"), 1.5));
}

export function crowd(): Promise<void> {
  return compareSizes(PAIRS, async (compare, large) => {
    const cold = (path: string) => (hub: Grown) => timed(() => visit(hub.plain, path));
    for (const path of ["/", "/v1/leaderboard", "/leaderboard.svg", "/suspects", "/badge.svg?model=model-1"]) {
      await compare(`ms a cold ${path}`, 15, cold(path), 2);
      await compare(`rows read a cold ${path}`, 1, (hub) => rowsRead(hub, path), 2);
    }
    // These walk an index: all of it for a card that nothing fits, and as far as the row for a late page or a rank.
    for (const path of ["/?vram=4", "/?page=100", "/?trust=attested", "/model?model=model-1-9"])
      await compare(`ms a cold ${path}`, 7, cold(path));
    const queries = async (visitors: number) => (await large.readsOf((client) => visit(client, "/", visitors))).length;
    const [fifty, one] = [await queries(50), await queries(1)];
    judge("statements for fifty cold visitors over one", fifty / one, { atMost: 2 }, `${fifty} and ${one}`);
  });
}
