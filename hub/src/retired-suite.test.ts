import { cpSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { envelopeOf } from "../../bench/synthetic.ts";
import { ROOT, scratch } from "../../test/support/arena.ts";
import { openStore, rebuild, TOKEN } from "../../test/support/hub.ts";
import { textOf } from "../../test/support/pages.ts";

function openStored(name) {
  const file = join(scratch(), "hub.db");
  cpSync(join(ROOT, "test/stored", name), file);
  return openStore(file);
}

/** The first release's hub, and one of its ladder@1 submissions that lost points. */
async function openFirstHub() {
  const hub = await openStored("v1/hub-owners.sqlite");
  const { rows } = await hub.client.execute("select id from submissions where counted and brief ->> 'total' < 20");
  const [{ id }] = rows;
  const envelope = await hub.json(`/v1/submissions/${id}/envelope`);
  return { hub, id, envelope, record: JSON.parse(Buffer.from(envelope.payload, "base64")).predicate };
}

const post = (hub, body) =>
  hub.instance().request("/v1/submissions", { method: "POST", body, headers: { authorization: `Bearer ${TOKEN}` } });

test.each([
  ["as a tally", false],
  ["one by one", true],
])("verdicts that were stored %s outlast a rebuild, whatever the envelope claims", async (_how, hasVerdictRows) => {
  const { hub, id, record } = await openFirstHub();
  if (hasVerdictRows) await rebuild(hub);
  const board = await hub.json("/v1/leaderboard");
  const { total, results } = await hub.json(`/v1/submissions/${id}`);
  const lost = results.find(({ verdict }) => verdict === "FAIL").scenario;
  for (const attempt of record.attempts)
    attempt.result = { verdict: "PASS", score: 2, reason: "trust me", milestones: [{ name: "invented", met: true }] };
  await hub.client.execute("update documents set body = ? where id = ?", [gzipSync(await envelopeOf(record)), id]);

  for (let rebuilds = 0; rebuilds < 2; rebuilds++) {
    expect((await rebuild(hub))[0]).toMatchObject({ changed: [], unreadable: [] });
    expect(await hub.json("/v1/leaderboard")).toEqual(board);
    expect(await hub.json(`/v1/submissions/${id}`)).toMatchObject({
      total,
      checksVersion: null,
      results: results.map(({ verdict }) => ({ verdict })),
    });
    const page = textOf(await hub.text(`/submissions/${id}/${lost}`));
    expect(page).toContain("FAIL");
    expect(page).not.toMatch(/trust me|invented|A rebuild is due/);
  }
});

test("a new record is refused with the upgrade step, and a stored one is a duplicate", async () => {
  const { hub, envelope, record } = await openFirstHub();
  expect((await post(hub, JSON.stringify(envelope))).status).toBe(200);
  expect(await (await post(hub, await envelopeOf({ ...record, id: crypto.randomUUID() }))).json()).toMatchObject({
    status: 422,
    code: "unsupported_version",
    detail: expect.stringContaining("--suite ladder@2"),
  });
});

test("a scenario's page takes its example from a stored record", async () => {
  const { hub } = await openFirstHub();
  expect(textOf(await hub.text("/scenario?suite=ladder@1&scenario=queue"))).toContain("As one trial recorded it");
  expect(textOf(await hub.text("/suite?suite=ladder@1"))).toContain("no longer played");
});

test("a stored hub whose rebuild kept ladder@1's verdicts opens, and says which checks gave them", async () => {
  const hub = await openStored("v7/hub.sqlite");
  const [{ id }] = (await hub.admin("GET", "/export")).submissions;
  for (let rebuilds = 0; rebuilds < 2; rebuilds++) {
    expect(await hub.json(`/v1/submissions/${id}`)).toMatchObject({ total: 20, checksVersion: null });
    await rebuild(hub);
  }
});
