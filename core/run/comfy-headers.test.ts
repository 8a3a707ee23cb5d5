import { describe, expect, onTestFinished, test } from "vitest";
import { attemptBy, bySocket } from "../../test/support/agents.ts";
import { cli, deadUrl, everythingIn, run, scratch } from "../../test/support/arena.ts";
import { EXAMPLE } from "../../test/support/folders.ts";
import { gateway } from "../../test/support/proxy.ts";
import { startSandbox } from "../comfy/sandbox/sandbox.ts";
import { comfyHeadersOf } from "./comfy-headers.ts";
import { resolveSettings } from "./resume.ts";
import { parseSettings } from "./settings.ts";

const TOKEN = "$2b$12$planted.token/abc";
const HEADERS = { authorization: `Bearer ${TOKEN}`, "x-api-key": "planted-key" };
const env = { ARENA_COMFYUI_HEADERS: `Authorization: Bearer ${TOKEN}\nX-Api-Key: planted-key` };
const ADVICE = /ARENA_COMFYUI_HEADERS.*Basic auth/;
const models = "baseline:oracle";

describe("as typed", () => {
  const [first, second] = env.ARENA_COMFYUI_HEADERS.split("\n");
  test.each([
    ["a file from Windows", `\uFEFF${first}\r\n${second}\r\n`],
    ["blank lines, indentation and a comment", `\n  # ours\n  ${first}  \n\n\t${second}\n`],
    ["quotes around all of it", `"${first}\n${second}"`],
    ["quotes around each line", `'${first}'\n'${second}'`],
    ["a \\n that no shell has read", `${first}\\n${second}`],
    ["odd spaces and a quoted value", `AUTHORIZATION:Bearer ${TOKEN}\nx-api-key : "planted-key"`],
  ])("%s", (_name, text) => {
    expect(comfyHeadersOf(text).headers).toEqual(HEADERS);
  });

  test("cookies on two lines are one header", () => {
    expect(comfyHeadersOf("Cookie: a=1\nCookie: b=2").headers).toEqual({ cookie: "a=1; b=2" });
  });

  test.each([
    ["Bearer planted", /Line 1 .* must be `Name: value`/],
    ["A: b\n\nX-Key=planted", /Line 3 .* must be `Name: value`/],
    ['{"X-Key": "planted"}', /must be `Name: value`/],
    ["planted:", /has no value/],
    ["X-Key: planted…", /outside printable ASCII/],
    ["Content-Type: planted", /sets content-type/],
    ["planted: a\nPlanted: b", /Line 2 .* same header/],
  ])("%j is refused, and not quoted", (text, message) => {
    expect(() => comfyHeadersOf(text)).toThrow(message);
    expect(() => comfyHeadersOf(text)).toThrow(/^(?!.*planted).*ARENA_COMFYUI_HEADERS/i);
  });

  test.each([
    [`Authorization: Bearer ${TOKEN}`, [`Bearer ${TOKEN}`, TOKEN]],
    [
      `Authorization: Basic ${btoa("me:password1")}`,
      [`Basic ${btoa("me:password1")}`, btoa("me:password1"), "password1"],
    ],
    ['Cookie: a=1; id="long%2Bvalue=="', ['a=1; id="long%2Bvalue=="', "long%2Bvalue==", "long+value=="]],
    ["X-Skip-Warning: 1", []],
  ])("the secrets of %s", (text, secrets) => {
    expect(comfyHeadersOf(text).secrets).toEqual(secrets);
  });

  test("an agent cannot be given them", () => {
    expect(() => parseSettings({ agent: "x", "agent-env": "ARENA_COMFYUI_HEADERS" }, env)).toThrow(/cannot pass/);
  });
});

async function inFront(refuse) {
  const sandbox = await startSandbox();
  onTestFinished(sandbox.close);
  return gateway(sandbox.url, refuse);
}

const isLoggedIn = ({ headers }) => Object.entries(HEADERS).every(([name, value]) => headers[name] === value);
const hasAny = ({ headers }) => Object.keys(HEADERS).some((name) => name in headers);
const guarded = () => inFront((asked) => (isLoggedIn(asked) ? undefined : [401]));

describe("the headers go", () => {
  test("with every request to ComfyUI, and none to the registry", async () => {
    const [comfy, registry] = [await guarded(), await inFront()];
    const { trials } = await run({ models, comfyui: comfy.url, "registry-url": registry.url }, { env });
    expect(trials[0].total).toBe(20);
    expect(comfy.seen.map(({ path }) => path)).toEqual(expect.arrayContaining(["/view", "/upload/image"]));
    expect(registry.seen.map(hasAny)).toEqual([false]);
  });

  test("on the socket, and not into an agent's variables", async () => {
    const { result, finalAnswer } = await attemptBy(bySocket, "generate", { comfyui: (await guarded()).url, env });
    expect(result.verdict).toBe("PASS");
    expect(finalAnswer).not.toMatch(/HEADERS|redacted/);
  });

  test.each([
    [["doctor", "--scenarios", "queue", "--models", models]],
    [["tasks", "--seed", "1"]],
    [["suite", "check", EXAMPLE, "--scenarios", "poster"]],
  ])("from %j", async (args) => {
    const { url } = await guarded();
    expect(await cli([...args, "--comfyui", url], { env, cwd: scratch() })).toMatchObject({ code: 0 });
  });

  test("along a redirect on ComfyUI's own address, with the body", async () => {
    const { url } = await inFront((asked) => {
      if (!isLoggedIn(asked)) return [401];
      return asked.path === "/prompt" ? [307, { location: "/api/prompt" }] : undefined;
    });
    expect((await run({ models, comfyui: url, scenarios: "generate" }, { env })).results[0].verdict).toBe("PASS");
  });

  test("along no redirect to another", async () => {
    const other = await inFront();
    const { url } = await inFront(({ path }) =>
      path === "/system_stats" ? [302, { location: other.url + path }] : undefined,
    );
    await run({ models, comfyui: url, scenarios: "health" }, { env });
    expect(new Set(other.seen.map(hasAny))).toEqual(new Set([false]));
  });

  test("into no log and no results folder, even when the server repeats them", async () => {
    const refusal = JSON.stringify({ error: { message: `no quota for ${TOKEN} and planted-key` } });
    let jobs = 0;
    const { url } = await inFront(({ path }) => (path === "/prompt" && ++jobs > 1 ? [400, {}, refusal] : undefined));
    const out = scratch();
    const args = ["run", "--models", models, "--comfyui", url, "--scenarios", "generate", "--out", out];
    const { output } = await cli(args, { env });
    expect(everythingIn(out)).toContain("no quota for [redacted] and [redacted]");
    expect(output + everythingIn(out)).not.toContain("planted");
  });
});

describe("a login stops the run with exit status 2, and says what to set", () => {
  const page = [200, { "content-type": "text/html; charset=utf-8" }, "<form>"];
  const stopped = async (refuse, ...args) => {
    const { url } = await inFront(refuse);
    const { code, stderr } = await cli(["run", "--models", models, "--comfyui", url, "--out", scratch(), ...args]);
    return { code, stderr };
  };
  const STOPPED = { code: 2, stderr: expect.stringMatching(ADVICE) };

  test.each([
    ["a 401", () => [401]],
    ["a 403", () => [403]],
    ["a login page", ({ path }) => (path === "/login" ? page : [302, { location: "/login" }])],
    ["a redirect without end", () => [302, { location: "/login" }]],
    ["a login that is out of reach", async () => [302, { location: await deadUrl() }]],
    ["at the trial render", ({ method }) => (method === "POST" ? [403] : undefined)],
    ["in the last attempt", ({ path }) => (path === "/queue" ? page : undefined)],
  ])("%s", async (_name, refuse) => {
    expect(await stopped(refuse, "--scenarios", "queue")).toEqual(STOPPED);
  });

  test("between attempts", async () => {
    let asked = 0;
    const expiring = ({ path }) => (path === "/system_stats" && ++asked > 2 ? [401] : undefined);
    expect(await stopped(expiring, "--scenarios", "models,queue")).toEqual(STOPPED);
  });

  test("at a reference", async () => {
    const refuse = ({ path }) => (path === "/view" ? [401] : undefined);
    expect(await stopped(refuse, "--suite", EXAMPLE, "--scenarios", "poster")).toEqual(STOPPED);
  });

  test("on an agent's socket", async () => {
    const { url } = await inFront(({ path }) => (path === "/ws" ? [401] : undefined));
    await expect(attemptBy(bySocket, "generate", { comfyui: url })).rejects.toThrow(ADVICE);
  });
});

test("a results folder does not choose where they go", async () => {
  const sandbox = await startSandbox();
  onTestFinished(sandbox.close);
  const { url } = sandbox;
  const { out } = await run({ models, comfyui: url, "registry-url": "sandbox", scenarios: "queue" });
  await expect(resolveSettings({ out, resume: "true" }, env)).rejects.toThrow(/pass --comfyui/);
  expect((await run({ out, resume: "true", comfyui: url }, { env })).shortfall).toBeUndefined();
});
