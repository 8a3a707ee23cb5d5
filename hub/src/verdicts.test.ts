import { gzipSync } from "node:zlib";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { envelopeOf, oracleRecords, vary } from "../../bench/synthetic.ts";
import { CHECKS_VERSION } from "../../core/tasks/score.ts";
import { DEFAULT_SUITE } from "../../core/tasks/suites/catalog.ts";
import { openHub, rebuild } from "../../test/support/hub.ts";
import { openDatabase } from "./node.ts";

let oracle = {};
beforeAll(async () => {
  [oracle] = await oracleRecords(1);
});

/** Changes a hub's database behind its back, and gives an instance that has remembered nothing. */
async function after(hub, statements) {
  const client = await openDatabase(hub.db);
  await client.executeMultiple(statements).finally(() => client.close());
  return openHub({}, hub.db);
}

test("a submission is scored when it is uploaded, and never when it is read or sent again", async () => {
  const [hub, record] = [await openHub(), vary(oracle, { fails: { queue: null } })];
  const check = vi.spyOn(DEFAULT_SUITE.scenarios[0], "check");
  onTestFinished(() => check.mockRestore());
  const { id } = await hub.upload(record);
  expect(await hub.json(`/v1/submissions/${id}`)).toMatchObject({ total: 18, checksVersion: CHECKS_VERSION });
  expect(await hub.text(`/submissions/${id}`)).toContain("the server was never asked for its queue");
  expect((await hub.upload(record)).status).toBe(200);
  expect(check).toHaveBeenCalledTimes(1);
});

test("verdicts of other checks are shown as they were stored, with word that a rebuild is due, until its last page", async () => {
  const first = await openHub();
  const { id } = await first.upload(vary(oracle));
  expect((await first.json("/healthz")).rebuildDue).toBe(false);
  const hub = await after(
    first,
    "update submissions set checksVersion = 2; update verdicts set results = json_set(results, '$[0].reason', 'an old reason')",
  );
  const pages = ["/", "/suspects", "/embed", "/model?model=pebble:4b", `/submissions/${id}`];
  for (const path of pages) expect(await hub.text(path)).toContain("A rebuild is due");
  expect(await hub.json(`/v1/submissions/${id}`)).toMatchObject({
    checksVersion: 2,
    results: { 0: { reason: "an old reason" } },
  });

  await hub.admin("POST", "/rebuild");
  expect((await hub.json("/healthz")).rebuildDue).toBe(true);
  await rebuild(hub);
  expect((await hub.json("/healthz")).rebuildDue).toBe(false);
  for (const path of pages) expect(await hub.text(path)).not.toMatch(/A rebuild is due|an old reason/);
});

test("where only a tally was stored, a record's false claim is not shown for the hub's verdict", async () => {
  const first = await openHub();
  const forged = { ...vary(oracle, { fails: { pipeline: null } }), checksVersion: 9 };
  forged.attempts[9].result = { verdict: "PASS", score: 2, reason: "trust me" };
  const { id } = await first.upload(forged);
  const hub = await after(first, "delete from verdicts; update submissions set checksVersion = 0");
  expect(await hub.json(`/v1/submissions/${id}`)).toMatchObject({
    total: 18,
    checksVersion: null,
    results: { 9: { verdict: "FAIL", reason: "the hub stored no reason" } },
  });
});

test("a record past the limits is refused, but one that is already stored opens, is scored again and exports", async () => {
  const first = await openHub();
  const record = vary(oracle);
  const { id } = await first.upload(record);
  record.attempts[1].evidence.checkpoints.push("\ufdfa".repeat(60_000));
  expect(await first.upload(record)).toMatchObject({
    status: 413,
    detail: expect.stringContaining("characters of listings"),
  });
  const padded = { ...JSON.parse(await envelopeOf(record)), padding: Array(20_000).fill(0) };
  const hub = await after(first, `update documents set body = x'${gzipSync(JSON.stringify(padded)).toString("hex")}'`);
  expect((await rebuild(hub))[0]).toMatchObject({ rescored: 1, unreadable: [] });
  expect(await hub.json(`/v1/submissions/${id}`)).toMatchObject({ total: 20 });
  expect((await hub.admin("GET", "/export")).submissions).toHaveLength(1);
});

test("a document that cannot be read keeps a rebuild due until it is hidden", async () => {
  const first = await openHub();
  const { id } = await first.upload(vary(oracle));
  const hub = await after(first, "update documents set body = x'00'; update submissions set checksVersion = 2");
  expect((await rebuild(hub))[0].unreadable).toMatchObject([{ id }]);
  expect((await hub.json("/healthz")).rebuildDue).toBe(true);
  await hub.admin("PUT", `/submissions/${id}/hidden`);
  expect((await hub.json("/healthz")).rebuildDue).toBe(false);
});
