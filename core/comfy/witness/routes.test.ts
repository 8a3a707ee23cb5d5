import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { NEVER, openArena, until } from "../../../test/support/arena.ts";
import { boat } from "../../../test/support/folders.ts";
import { tampered } from "../../../test/support/tampered.ts";
import { openWitness } from "./witness.ts";

async function witnessOf(server, options) {
  const { target, close } = await openArena({ comfyui: server.url });
  const witness = await openWitness(target.services, { trial: randomUUID(), attempt: randomUUID(), ...options });
  onTestFinished(() => witness.close().then(close));
  server.paths.length = 0;
  return { ...witness, ...clientAt(witness.url) };
}

function clientAt(url) {
  const send = (method, path, body) => fetch(url + path, { method, body: JSON.stringify(body) });
  return {
    send,
    get: async (path) => (await send("GET", path)).json(),
    post: async (path, body) => (await send("POST", path, body)).json(),
  };
}

const sandbox = (options) => tampered(() => undefined, options);

describe("user data", () => {
  test("is the attempt's own, and never reaches the server", async () => {
    const server = await sandbox();
    const [mine, other] = [await witnessOf(server), await witnessOf(server)];
    expect(await mine.post("/api/userdata/workflows%2Fsub%2Fa.json", { a: 1 })).toBe("workflows/sub/a.json");
    expect((await mine.send("POST", "/userdata/workflows%2Fsub%2Fa.json?overwrite=false", {})).status).toBe(409);
    expect(await mine.get("/userdata?dir=workflows")).toEqual([]);
    expect(await mine.get("/userdata?dir=workflows&recurse=true&full_info=true")).toMatchObject([
      { path: "sub/a.json", size: 7 },
    ]);
    await mine.post("/userdata/workflows%2Fsub%2Fa.json/move/workflows%2Fb.json");
    expect(await mine.get("/v2/userdata?path=workflows")).toMatchObject([{ name: "b.json", path: "workflows/b.json" }]);
    expect(await mine.get("/userdata/workflows%2Fb.json")).toEqual({ a: 1 });
    expect(await other.get("/userdata?dir=workflows")).toEqual([]);
    expect((await mine.send("DELETE", "/userdata/workflows%2Fb.json")).status).toBe(204);
    expect((await mine.send("GET", "/userdata/workflows%2Fb.json")).status).toBe(404);
    expect(server.paths).toEqual([]);
  });

  test("is bounded", async () => {
    const { send } = await witnessOf(await sandbox());
    const statuses = [];
    for (const name of "abc") statuses.push((await send("POST", `/userdata/${name}`, "x".repeat(8e6))).status);
    expect(statuses).toEqual([200, 200, 413]);
  });
});

test("the owner's settings and custom nodes look like a new install's", async () => {
  const server = await sandbox();
  const { get } = await witnessOf(server);
  expect(await Promise.all(["/api/workflow_templates", "/settings", "/extensions"].map(get))).toEqual([{}, {}, []]);
  expect(server.paths).toEqual([]);
});

describe("/api/jobs", () => {
  test("counts other people's jobs and the waiting ones, and shows and cancels only the attempt's", async () => {
    const server = await sandbox({ msPerStep: 60_000 });
    const witness = await witnessOf(server, { staging: { waitingJobs: 2 } });
    const theirs = (await clientAt(server.direct).post("/prompt", { prompt: boat() })).prompt_id;
    const mine = (await witness.post("/prompt", { prompt: boat() })).prompt_id;
    const { jobs } = await witness.during(0, () => witness.get("/api/jobs?sort_order=asc"));
    expect(jobs.map(({ id, status }) => `${id === mine ? "mine" : id} ${status}`)).toEqual([
      "other-0 in_progress",
      "mine pending",
      "other-2 pending",
      "other-3 pending",
    ]);
    expect((await witness.get("/api/jobs?status=pending&limit=1")).pagination).toEqual({
      offset: 0,
      limit: 1,
      total: 3,
      has_more: true,
    });
    expect((await witness.send("GET", `/api/jobs/${theirs}`)).status).toBe(404);
    expect(await witness.post(`/api/jobs/${theirs}/cancel`)).toEqual({ cancelled: false });
    expect(await witness.post("/api/jobs/cancel", { job_ids: [mine] })).toEqual({ cancelled: true });
    expect((await witness.close()).queues).toEqual([{ running: 1, pending: 3 }]);
  });

  test("shows a finished job's files, and that is evidence of having seen it end", async () => {
    const witness = await witnessOf(await sandbox());
    const { prompt_id } = await witness.post("/prompt", { prompt: boat() });
    await witness.settle(NEVER);
    expect(await witness.during(0, () => witness.get(`/api/jobs/${prompt_id}`))).toMatchObject({
      status: "completed",
      preview_output: { filename: "x_00001_.png", subfolder: "", nodeId: "7" },
      workflow: { prompt: boat() },
    });
    expect((await witness.close()).jobs).toMatchObject([{ seen: true }]);
  });
});

test("a client may choose its job's id, but not one that is taken", async () => {
  const server = await sandbox();
  const [witness, direct] = [await witnessOf(server), clientAt(server.direct)];
  const theirs = (await direct.post("/prompt", { prompt: boat() })).prompt_id;
  await until(async () => theirs in (await direct.get("/history")));
  const chosen = randomUUID();
  const kept = [];
  for (const id of [chosen, chosen, theirs, "../queue"])
    kept.push((await witness.post("/prompt", { prompt: boat(), prompt_id: id })).prompt_id === id);
  expect(kept).toEqual([true, false, false, false]);
  expect(await witness.get(`/history/${theirs}`)).toEqual({});
});

test("a client that corrects a refused graph keeps the id that it chose", async () => {
  const witness = await witnessOf(await sandbox());
  const prompt_id = randomUUID();
  const refused = await witness.post("/prompt", { prompt: boat({ steps: 1_000 }), prompt_id });
  expect(refused.error.type).toBe("arena_refused");
  expect(await witness.post("/prompt", { prompt: boat(), prompt_id })).toMatchObject({ prompt_id });
});

test("refused routes are noted once each, without ids or queries, and up to a limit", async () => {
  const witness = await witnessOf(await sandbox());
  for (const _ of [1, 2]) await witness.send("POST", `/api/assets/${randomUUID()}?token=x`);
  for (let route = 0; route < 30; route++) await witness.send("GET", `/${route}`);
  const { refusedRoutes } = await witness.close();
  expect([refusedRoutes.slice(0, 2), refusedRoutes.length]).toEqual([["POST /api/assets/ID", "GET /0"], 16]);
});
