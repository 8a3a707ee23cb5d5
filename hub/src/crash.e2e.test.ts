import { join } from "node:path";
import { expect, test } from "vitest";
import { envelopeOf, oracleRecords, vary } from "../../bench/synthetic.ts";
import { background, scratch } from "../../test/support/arena.ts";
import { clientOf, openHub, TOKEN } from "../../test/support/hub.ts";

test("60 uploads at once, and kill -9 during them, lose no acknowledged run", async () => {
  const oracle = await oracleRecords(2);
  const db = join(scratch(), "hub.db");
  const served = background(["cli/main.ts", "hub", "--port", "0", "--db", db], { env: { ARENA_HUB_TOKEN: TOKEN } });
  const [url] = await served.waitFor(/http:\S+/);
  const envelopes = await Promise.all(
    Array.from({ length: 60 }, (_, index) =>
      envelopeOf(vary(oracle[Math.floor(index / 30)], { model: { name: `m${index % 30}` } })),
    ),
  );
  const acknowledged = [];
  const send = async (envelope) => {
    if (acknowledged.push((await (await clientOf(url).post(envelope, TOKEN)).json()).id) === 15)
      served.child.kill("SIGKILL");
  };
  await Promise.allSettled(envelopes.map(send));
  await served.ended;

  const hub = await openHub({}, db);
  expect(acknowledged.length).toBeGreaterThanOrEqual(15);
  for (const id of acknowledged) expect(await hub.json(`/v1/submissions/${id}`)).toMatchObject({ id, counted: true });
  expect((await Promise.all(envelopes.map((envelope) => hub.post(envelope, TOKEN)))).filter(({ ok }) => !ok)).toEqual(
    [],
  );
  expect((await hub.json("/v1/leaderboard")).rows.map(({ trials }) => trials)).toEqual(Array(30).fill(2));
});
