import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli, readJson, run, scratch } from "../../../test/support/arena.ts";
import { JOBS, jobsReader, profileOf, SCRIPTED_SERVER } from "../../../test/support/profiles.ts";

const taking = (properties) => ({ inputSchema: { type: "object", properties } });
const doctor = (tools) => cli(["doctor", "--comfyui", "sandbox", "--tools", tools]);

describe("profile init", () => {
  const tools = [
    { name: "manage_queue", does: "queue", ...taking({ action: { enum: ["status", "clear"] } }) },
    { name: "runWorkflow", does: "run", ...taking({ path: {}, dest_filename: {} }) },
    { name: "job", description: 'Its action is "status" or "purge".', ...taking({ action: { type: "string" } }) },
    { name: "download_model", ...taking({ dir: {} }) },
    { name: "get_rid", annotations: { destructiveHint: true } },
  ];
  const init = (cwd, ...flags) =>
    cli(
      [
        "profile",
        "init",
        "--env",
        `SPEC=${JSON.stringify({ tools })}`,
        ...flags,
        "--",
        process.execPath,
        "--no-warnings",
        "server.mjs",
      ],
      { cwd },
    );
  function project() {
    const cwd = scratch();
    writeFileSync(join(cwd, "server.mjs"), `import ${JSON.stringify(new URL(`file://${SCRIPTED_SERVER}`))};`);
    return cwd;
  }

  test("lists the tools, allows only the harmless ones, and writes a profile that doctor accepts", async () => {
    const cwd = project();
    expect(await init(cwd, "--out", "arena/profile.json")).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/manage_queue:clear: not allowed[\s\S]*download_model: not allowed/),
    });
    expect(readJson(cwd, "arena/profile.json")).toMatchObject({
      name: "scripted",
      command: [process.execPath, "--no-warnings", "../server.mjs"],
      env: { COMFYUI_URL: "{comfyui}" },
      allow: ["manage_queue:status", "runWorkflow", "job:status"],
      capabilities: { queue: ["manage_queue:status"], graph: ["runWorkflow"] },
      workspace: { pathArguments: ["path"] },
      refuseArguments: ["dest_filename"],
    });
    expect(await doctor(join(cwd, "arena/profile.json"))).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/ok: manage_queue:status reaches[\s\S]*ok: runWorkflow renders/),
    });
  });

  test("reaches a server over HTTP", async () => {
    const cwd = project();
    await init(cwd, "--env", "PORT={mcpPort}", "--url", "http://127.0.0.1:{mcpPort}/mcp");
    expect((await doctor(join(cwd, "arena-profile.json"))).code).toBe(0);
  });

  test("writes over no file", async () => {
    const cwd = project();
    writeFileSync(join(cwd, "arena-profile.json"), "mine");
    expect(await init(cwd)).toMatchObject({ code: 2, stderr: expect.stringContaining("left untouched") });
    expect(readFileSync(join(cwd, "arena-profile.json"), "utf8")).toBe("mine");
  });

  test("shows why a server did not start", async () => {
    expect(await init(project(), "--env", "DIES=1")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/exit status 3[\s\S]*TypeError: boom/),
    });
  });
});

describe("doctor", () => {
  const tools = [
    { ...JOBS, ...taking({ action: { anyOf: [{ const: "list" }, { const: "status" }] } }) },
    { name: "plain" },
  ];

  test("names every unknown field at once", async () => {
    const profile = profileOf(tools, {
      comand: [],
      moves: { regen: "plain" },
      capabilities: { queue: ["jobs"], rendr: [] },
      workspace: { paths: [] },
    });
    const { code, output } = await doctor(profile);
    expect(code).toBe(2);
    for (const name of ["comand", "regen", "rendr", "paths"]) expect(output).toContain(`"${name}"`);
    expect(output).toMatch(/capabilities: takes only .*render/);
  });

  test("names every tool, action and argument that the server lacks at once", async () => {
    const profile = profileOf(tools, {
      capabilities: { queue: ["jobs:lsit"], stats: ["statz"], models: ["plain"] },
      allow: ["jobs:list", "plain:go", "gone"],
      helpers: ["helpr"],
      workspace: { pathArguments: ["pth"] },
    });
    const { code, output } = await doctor(profile);
    expect(code).toBe(2);
    for (const name of ["jobs:lsit", "statz", "plain:go", "gone", "helpr", "pth"])
      expect(output).toContain(`"${name}"`);
  });

  test("fails on a slip that a run only warns of", async () => {
    const profile = profileOf(tools, { allow: ["gone"] });
    const warning = /queue names "jobs", which allow does not list[\s\S]*allow names the tool "gone"/;
    expect(await doctor(profile)).toMatchObject({ code: 1, output: expect.stringMatching(warning) });
    expect((await run({ models: "baseline:idle", tools: profile })).lines.join("\n")).toMatch(warning);
  });
});

test("the report lists the routes that the witness refused", async () => {
  const { out } = await run({
    ...(await jobsReader()).openai,
    tools: profileOf([{ ...JOBS, does: "stray" }]),
    trials: "2",
  });
  expect(readFileSync(join(out, "arena-report.md"), "utf8")).toMatch(
    /### Routes that the witness refused\n\n.*\n\n- GET \/internal\/logs, in 2 attempts \(queue\)\n/,
  );
});
