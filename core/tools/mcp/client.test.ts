import { describe, expect, test } from "vitest";
import { background, deadUrl, recordsIn, run, served } from "../../../test/support/arena.ts";
import { callsThrough, JOBS, jobsReader, profileOf, SCRIPTED_SERVER } from "../../../test/support/profiles.ts";

const words = (text) => ({ type: "text", text });

test("every form of result reaches the model", async () => {
  const link = { type: "resource_link", uri: "job://1", name: "job" };
  const CASES = [
    ["as structured content alone", { structuredContent: { id: 7 } }, '{"id":7}'],
    ["with what its text leaves out", { content: [words("Done.")], structuredContent: { id: 7 } }, 'Done.\n{"id":7}'],
    [
      "once, where its text repeats it",
      { content: [words('{\n "id": "\\u00e9"\n}')], structuredContent: { result: { id: "é" } } },
      '{\n "id": "\\u00e9"\n}',
    ],
    [
      "with a flag that its text leaves out",
      { content: [words("Checked a.")], structuredContent: { file: "a", valid: false } },
      'Checked a.\n{"file":"a","valid":false}',
    ],
    ["with an empty list", { content: [words("")], structuredContent: { jobs: [] } }, '{"jobs":[]}'],
    [
      "as an embedded resource",
      { content: [{ type: "resource", resource: { uri: "a://b", text: "inside" } }] },
      "inside",
    ],
    [
      "with the name of a binary one",
      { content: [{ type: "resource", resource: { uri: "a://b", mimeType: "image/png", blob: "AA==" } }] },
      "[image/png resource not shown: a://b]",
    ],
    ["with what a link holds", { content: [link] }, "Resource job://1 (job)\nfinished"],
    ["with a link that cannot be read", { content: [{ ...link, uri: "job://2" }] }, "Resource job://2 (job)"],
    [
      "beside content of an unknown kind",
      { content: [{ type: "hologram" }, words("Done.")] },
      "[hologram not shown]\nDone.",
    ],
    ["as empty, in words", { content: [] }, "(no output)"],
  ];
  const tools = CASES.map(([, result], index) => ({ name: `tool${index}`, result }));
  const profile = profileOf(tools, { spec: { resources: { "job://1": "finished" } } });
  const calls = await callsThrough(
    profile,
    tools.map(({ name }) => [name]),
  );
  expect(calls.map(({ ok, text }, index) => [CASES[index][0], ok, text])).toEqual(
    CASES.map(([how, , text]) => [how, true, text]),
  );
});

test("an error reply is a failed call whatever its code, and the model goes on", async () => {
  const throwers = [-32603, -32000, -32001].map((code, index) => ({
    name: `load${index}`,
    error: { code, message: "Path not found: example.json", data: { tried: 1 } },
  }));
  const calls = await callsThrough(
    profileOf([JOBS, ...throwers]),
    [...throwers, JOBS].map(({ name }) => [name]),
  );
  const failed = { ok: false, text: expect.stringMatching(/Path not found: example.json\n{"tried":1}/) };
  expect(calls).toMatchObject([failed, failed, failed, { ok: true }]);
});

test("a log line on standard output is passed over", async () => {
  const calls = await callsThrough(profileOf([{ ...JOBS, does: "chatter" }]), [["jobs"]]);
  expect(calls).toMatchObject([{ ok: true, text: '"said"' }]);
});

test("a message of more than 10 MB is the server's failure", async () => {
  const tools = profileOf([{ ...JOBS, does: "flood" }]);
  const { results } = await run({ ...(await jobsReader()).openai, tools, scenarios: "queue" });
  expect(results).toMatchObject([{ verdict: "ERROR", reason: expect.stringContaining("more than 10 MB") }]);
});

test("a list is read page by page, and one odd tool loses no other", async () => {
  const odd = [
    { name: "typeless", inputSchema: { properties: { a: true } } },
    { name: "bare", inputSchema: null, description: null, outputSchema: { type: "array", items: { $ref: "#/none" } } },
  ];
  const provider = await jobsReader();
  const { results } = await run({
    ...provider.openai,
    tools: profileOf([JOBS, ...odd], { spec: { pageSize: 1 } }),
    scenarios: "queue",
  });
  expect(results[0].verdict).toBe("PASS");
  expect(provider.chats[0].tools.map(({ function: tool }) => tool.parameters)).toEqual([
    { type: "object", properties: {} },
    { type: "object", properties: { a: {} } },
    { type: "object", properties: {} },
  ]);
});

test("a server that tells of its witness's address has one cohort, and no model is told a dead address", async () => {
  const tools = profileOf([{ ...JOBS, description: "Asks {comfyui}." }]);
  const { out } = await run({ models: "baseline:idle", tools });
  const { boards } = await run({ models: "baseline:idle", tools, out });
  expect([boards.length, recordsIn(out)[0].surface.tools[0].description]).toEqual([1, "Asks http://COMFYUI."]);
});

describe("streamable HTTP", () => {
  const HTTP = { url: "http://127.0.0.1:{mcpPort}/mcp", env: { PORT: "{mcpPort}" } };

  test("each attempt starts its own server, and the cohort is that of the same tools over stdio", async () => {
    const typed = { ...(await jobsReader()).openai, trials: "2", concurrency: "2" };
    const { trials } = await run({ ...typed, tools: profileOf([JOBS], HTTP) });
    const overStdio = await run({ ...typed, tools: profileOf([JOBS]) });
    expect(trials).toMatchObject(Array(2).fill({ total: 2, cohort: { key: overStdio.trials[0].cohort.key } }));
  });

  test("a server that is already running is told the witness in a header", async () => {
    const server = background([SCRIPTED_SERVER], { env: { PORT: "0", SPEC: JSON.stringify({ tools: [JOBS] }) } });
    const [url] = await server.waitFor(/http:\S+/);
    const none = { COMFYUI_URL: undefined, SPEC: undefined };
    const tools = profileOf([JOBS], { command: undefined, env: none, url, headers: { "x-comfyui": "{comfyui}" } });
    expect((await run({ ...(await jobsReader()).openai, tools })).trials).toMatchObject([{ total: 2 }]);
  });

  test("a crash in mid-call is the server's, with its standard error", async () => {
    const { out } = await run({
      ...(await jobsReader()).openai,
      tools: profileOf([{ ...JOBS, does: "crash" }], HTTP),
      scenarios: "queue",
    });
    expect(recordsIn(out)[0].attempts[0].ending).toMatchObject({
      cause: "outage",
      detail: expect.stringContaining("the tool server ended (exit status 3)"),
      stderr: expect.stringContaining("TypeError: boom"),
    });
  });

  test("a fixed port serves one attempt at a time, and never one that is somebody else's", async () => {
    const fixed = (url) => ({
      models: "baseline:idle",
      tools: profileOf([JOBS], { url, env: { PORT: new URL(url).port } }),
    });
    const free = await deadUrl();
    expect((await run(fixed(free))).trials).toMatchObject([{ complete: true }]);
    await expect(run({ ...fixed(free), concurrency: "2" })).rejects.toThrow(/a port of its own/);
    await expect(run(fixed((await served(() => new Response())).url))).rejects.toThrow(/is in use/);
  });

  test.each([
    [{ url: "localhost/mcp" }, /needs a "url" such as/],
    [{ url: HTTP.url }, /both in its "url" and in its command or env/],
    [{ command: undefined }, /needs a "command", a "url" or both/],
    [{ ...HTTP, env: { ...HTTP.env, DIES: "1" } }, /ended \(exit status 3\)/],
  ])("%j is refused before any model time", async (change, message) => {
    await expect(run({ models: "baseline:idle", tools: profileOf([JOBS], change) })).rejects.toThrow(message);
  });
});
