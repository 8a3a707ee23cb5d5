import { randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { generateKeyPair } from "jose";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { envelopeOf, oracleRecords, vary } from "../../bench/synthetic.ts";
import { verifyEnvelope } from "../../core/ranking/verify.ts";
import { saveRecord } from "../../core/store/results/records.ts";
import { cli, deadUrl, scratch } from "../../test/support/arena.ts";
import { claimsOf, openHub, rebuild, TOKEN } from "../../test/support/hub.ts";
import { COMPACT, FULL, TOTALS } from "../../test/support/original.ts";
import { openDatabase } from "./node.ts";

let oracle = [];
beforeAll(async () => {
  oracle = await oracleRecords(3);
});
const record = (variation, seed = 1) => vary(oracle[seed - 1], variation);
const rows = async (hub) => (await hub.json("/v1/leaderboard")).rows;

async function database(file) {
  const client = await openDatabase(file);
  onTestFinished(() => client.close());
  return client;
}

describe("who may upload", () => {
  test("the operator and a GitHub workflow, each labelled", async () => {
    const hub = await openHub();
    expect(await hub.upload(record())).toMatchObject({ status: 201, trust: "token", total: 20 });
    expect(await hub.upload(record({}, 2), 7)).toMatchObject({ status: 201, trust: "attested" });
    expect(await rows(hub)).toMatchObject([{ owners: 2, trust: ["attested", "token"], status: "reproduced" }]);
  });

  test("nobody else", async () => {
    const hub = await openHub();
    const [envelope, other] = [await envelopeOf(record()), await envelopeOf(record())];
    const good = await hub.tokenFor(envelope, claimsOf(1));
    const { aud } = JSON.parse(Buffer.from(good.split(".")[1], "base64url"));
    const tokens = [
      "",
      `${TOKEN}x`,
      `${Buffer.from('{"alg":"none"}').toString("base64url")}.${good.split(".")[1]}.`,
      await hub.tokenFor(other, claimsOf(1)),
      await hub.tokenFor(envelope, claimsOf(1), (await generateKeyPair("RS256")).privateKey),
      ...(await Promise.all(
        [
          { exp: 1 },
          { exp: undefined },
          { iss: "https://example.org" },
          { aud: aud.replace(hub.url, "https://another.example.org") },
          { repository_owner_id: undefined },
        ].map((change) => hub.tokenFor(envelope, { ...claimsOf(1), ...change })),
      )),
    ];
    for (const token of tokens) {
      const response = await hub.post(envelope, token);
      expect(response.status).toBe(401);
      expect(response.headers.get("content-type")).toBe("application/problem+json");
    }
    for (const path of ["/v1/admin/rebuild", "/v1/imports"])
      expect((await hub.post("{}", good, { path })).status).toBe(401);
    expect((await hub.post(envelope, good)).status).toBe(201);
  });

  test("an owner is its id, under any name, and an allow-list goes by it", async () => {
    const hub = await openHub({ ARENA_HUB_OWNERS: "1, 2" });
    const renamed = await envelopeOf(record({}, 2));
    await hub.upload(record(), 1);
    await hub.post(renamed, await hub.tokenFor(renamed, { ...claimsOf(1), repository_owner: "new-name" }));
    expect((await hub.upload(record(), 3)).status).toBe(403);
    expect(await rows(hub)).toMatchObject([{ owners: 1, trials: 2 }]);
  });

  test("only the configured repository, workflow and branch may name an author", async () => {
    const ours = claimsOf(5);
    const hub = await openHub({
      ARENA_HUB_COMMUNITY_REPOSITORY_ID: ours.repository_id,
      ARENA_HUB_COMMUNITY_WORKFLOW: ours.workflow_ref,
    });
    const envelope = await envelopeOf(record());
    const send = async (change) =>
      hub.post(envelope, await hub.tokenFor(envelope, { ...ours, ...change }), {
        path: "/v1/submissions?author=visitor&authorId=77&pullRequest=3",
      });
    for (const change of [
      { repository_id: "1" },
      { workflow_ref: ours.workflow_ref.replace("arena", "ci") },
      { ref: "refs/heads/other" },
      { event_name: "pull_request_target" },
    ]) {
      expect((await send(change)).status).toBe(403);
    }
    const { id } = await (await send({})).json();
    expect(await hub.json(`/v1/submissions/${id}`)).toMatchObject({
      trust: "community",
      owner: "github:77",
      ownerName: "visitor",
    });
  });

  test("an issuer that is down is worth a retry", async () => {
    const iss = await deadUrl();
    const hub = await openHub({ ARENA_HUB_OIDC_ISSUER: iss });
    const envelope = await envelopeOf(record());
    expect((await hub.post(envelope, await hub.tokenFor(envelope, { ...claimsOf(1), iss }))).status).toBe(503);
  });
});

describe("what is taken", () => {
  test("a false claim is refused by scenario; under other checks the hub's verdict stands", async () => {
    const hub = await openHub();
    const forged = record({ fails: { pipeline: null } });
    forged.attempts[9].result = { verdict: "PASS", score: 2, reason: "" };
    expect(await hub.upload(forged)).toMatchObject({ status: 422, detail: expect.stringMatching(/^pipeline: /) });
    expect(await hub.upload({ ...forged, checksVersion: 9 })).toMatchObject({ status: 201, total: 18 });
  });

  test("a trial counts once: twice, at once, or re-signed under another id and owner", async () => {
    const hub = await openHub();
    const original = record();
    const statuses = (await Promise.all(Array.from({ length: 8 }, () => hub.upload(original, 1)))).map(
      ({ status }) => status,
    );
    expect(statuses.sort()).toEqual([200, 200, 200, 200, 200, 200, 200, 201]);
    const stolen = {
      ...original,
      id: randomUUID(),
      model: { ...original.model, name: "thief" },
      attempts: original.attempts.map((attempt) => ({ ...attempt, id: randomUUID() })),
    };
    expect(await hub.upload(stolen, 2)).toMatchObject({ status: 200, duplicate: true });
    expect(await rows(hub)).toMatchObject([{ trials: 1, owners: 1 }]);
  });

  test("an incomplete trial is stored unranked, and its resumed self counts", async () => {
    const hub = await openHub();
    const whole = record();
    expect(await hub.upload({ ...whole, attempts: whole.attempts.slice(0, 6) })).toMatchObject({
      status: 201,
      complete: false,
      max: 12,
    });
    expect(await rows(hub)).toEqual([]);
    await hub.upload({ ...whole, revision: 2 });
    expect(await rows(hub)).toMatchObject([{ score: 20, trials: 1 }]);
  });

  test("limits on size, nesting and uploads", async () => {
    const hub = await openHub({ ARENA_HUB_UPLOADS_PER_HOUR: "2" });
    const gzipped = { headers: { "content-encoding": "gzip" } };
    const good = await envelopeOf(record());
    const answers = [
      [413, gzipSync(Buffer.alloc(50_000_000)), gzipped],
      [413, " ".repeat(5_000_001)],
      [400, "[".repeat(100_000)],
      [400, "not JSON"],
      [400, gzipSync(good).subarray(0, 500), gzipped],
      [201, gzipSync(good), gzipped],
      [201, await envelopeOf(record())],
      [429, await envelopeOf(record())],
      [200, good],
    ];
    for (const [status, body, options] of answers) expect((await hub.post(body, TOKEN, options)).status).toBe(status);
    expect((await hub.upload(record(), 1)).status).toBe(201);
  });

  test("a storage failure is a 503, with nothing half-written and no internals shown", async () => {
    const hub = await openHub();
    const client = await database(hub.db);
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    await client.execute(
      "create trigger broken before insert on standings begin select raise(abort, 'inner detail'); end",
    );
    const trial = record();
    const answer = await hub.upload(trial);
    expect(answer.status).toBe(503);
    expect(JSON.stringify(answer)).toEqual(expect.not.stringMatching(/inner|sql|standings/i));
    for (const table of ["submissions", "documents", "marks", "cohorts"])
      expect((await client.execute(`select * from ${table}`)).rows).toEqual([]);
    await client.execute("drop trigger broken");
    expect((await hub.upload(trial)).status).toBe(201);
  });

  test("an upload waits for another program's lock, and the next is taken as soon as a longer one ends", async () => {
    const hub = await openHub();
    const log = vi.spyOn(console, "error").mockImplementation(() => {});
    onTestFinished(() => log.mockRestore());
    const other = await database(hub.db);
    const brief = await other.transaction("write");
    const waiting = hub.upload(record());
    expect((await fetch(`${hub.url}/leaderboard.svg`)).status).toBe(200);
    await brief.rollback();
    expect((await waiting).status).toBe(201);

    const long = await other.transaction("write");
    expect((await hub.upload(record({}, 2))).status).toBe(503);
    await long.rollback();
    expect((await hub.upload(record({}, 2))).status).toBe(201);
  });
});

describe("the operator", () => {
  test("hides a submission or an owner, and can undo it", async () => {
    const hub = await openHub();
    const { id } = await hub.upload(record(), 1);
    expect(await hub.upload(record({ fails: { queue: null } }), 1)).toMatchObject({ status: 201, counted: false });
    const scores = async () => (await rows(hub)).map(({ score }) => score);
    await hub.admin("PUT", `/submissions/${id}/hidden`);
    // The same seed's second upload takes its place.
    expect(await scores()).toEqual([18]);
    expect((await hub.json(`/v1/submissions/${id}/envelope`)).status).toBe(404);
    await hub.admin("PUT", "/owners/github:1/hidden");
    expect(await scores()).toEqual([]);
    expect((await hub.upload(record(), 1)).status).toBe(403);
    await hub.admin("DELETE", "/owners/github:1/hidden");
    await hub.admin("DELETE", `/submissions/${id}/hidden`);
    expect(await scores()).toEqual([20]);
  });

  test("says so when a hidden trial is sent again, as it was or under new ids", async () => {
    const hub = await openHub();
    const trial = record();
    const { id } = await hub.upload(trial, 1);
    await hub.admin("PUT", `/submissions/${id}/hidden`);
    for (const again of [trial, { ...trial, id: randomUUID() }])
      expect(await hub.upload(again, 1)).toMatchObject({
        status: 422,
        code: "hidden",
        detail: expect.stringContaining("hidden"),
      });
    await hub.admin("DELETE", `/submissions/${id}/hidden`);
    await hub.admin("PUT", "/owners/github:1/hidden");
    expect(await hub.upload(trial, 1)).toMatchObject({ status: 403, detail: expect.stringContaining("hidden") });
    expect(await hub.upload(trial, 2)).toMatchObject({ status: 422, code: "hidden" });
  });

  test("holds up no other record of a folder by hiding one, and `submit` tells of it", async () => {
    const [hub, out] = [await openHub(), scratch()];
    const [hidden, shown] = [record(), record({}, 2)];
    for (const trial of [hidden, shown]) await saveRecord(out, trial);
    await hub.admin("PUT", `/submissions/${(await hub.upload(hidden)).id}/hidden`);
    const { code, output } = await cli(["submit", "--out", out, "--hub", hub.url], { env: { ARENA_HUB_TOKEN: TOKEN } });
    expect(output).toMatch(/-1-\w+\.json: the hub's operator has hidden this trial/);
    expect(output).toContain("1 record on the hub");
    expect(code).toBe(0);
  });

  test("imports the original's files as unverified cohorts, once", async () => {
    const hub = await openHub();
    const added = [];
    for (const file of [COMPACT, FULL, TOTALS, FULL])
      added.push((await (await hub.post(JSON.stringify(file), TOKEN, { path: "/v1/imports" })).json()).added);
    expect(added).toMatchObject([3, 2, 1, 0]);
    expect(await rows(hub)).toMatchObject([{ model: "slate:8b", score: 18, trust: ["imported"] }]);
    await hub.upload(record());
    expect((await hub.json("/v1/leaderboard")).cohort.kind).toBe("sandbox");
  });

  test("exports everything, and rebuilds every aggregate from the envelopes, in pages", async () => {
    const hub = await openHub();
    for (let index = 0; index < 30; index++) {
      await hub.upload(
        record(
          { model: { name: `m${index % 2}` }, fails: index % 4 < 2 ? { queue: 'odd "tool".[0]:é' } : {} },
          1 + (index % 3),
        ),
        1 + (index % 11),
      );
    }
    await hub.post(JSON.stringify(COMPACT), TOKEN, { path: "/v1/imports" });
    const views = () => Promise.all(["/v1/leaderboard", "/v1/suspects"].map(hub.text));
    const before = await views();
    const derived = "standings pins lures lure_totals boards ranked names verdicts marks cohorts".split(" ");
    await (await database(hub.db)).executeMultiple(
      `${derived.map((table) => `delete from ${table};`).join(" ")} update submissions set tally = '{}', counted = 0, row = '', name = ''`,
    );
    expect((await rebuild(hub)).map(({ rescored, recounted }) => rescored ?? recounted)).toEqual([25, 8, 0, 10, 2]);
    expect(await views()).toEqual(before);

    const page = await hub.admin("GET", "/export");
    expect(page.submissions).toHaveLength(33);
    expect((await hub.admin("GET", `/export?cursor=${page.next}`)).next).toBe(null);
    const [{ id, document }] = page.submissions;
    for (const text of [JSON.stringify(document), await hub.text(`/v1/submissions/${id}/envelope`)])
      expect((await verifyEnvelope(Buffer.from(text))).digest).toBe(id);
  });
});
