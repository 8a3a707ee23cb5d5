import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { attemptBy, bySocket } from "../../test/support/agents.ts";
import { background, cli, deadUrl, everythingIn, run, scratch } from "../../test/support/arena.ts";
import { fakeGitHub, UPSTREAM } from "../../test/support/github.ts";
import { openHub, TOKEN } from "../../test/support/hub.ts";
import { callsThrough, JOBS, jobsReader, profileOf, SCRIPTED_SERVER } from "../../test/support/profiles.ts";
import { failure, fakeProvider } from "../../test/support/provider.ts";
import { fakeProxy, withProxyVariables } from "../../test/support/proxy.ts";
import { startSandbox } from "../comfy/sandbox/sandbox.ts";

const LOGIN = "me:planted/pass";
const loggedIn = ({ url }) => url.replace("http://", "me:planted%2Fpass@");
const comfyui = "http://comfy.test:8188";

async function remote(options) {
  const { url, close } = await startSandbox();
  onTestFinished(close);
  const proxy = await fakeProxy({ "comfy.test": url, "registry.test": url }, { login: LOGIN, ...options });
  withProxyVariables({ http_proxy: loggedIn(proxy) });
  return proxy;
}

describe("behind a proxy", () => {
  test("the oracle plays on a remote ComfyUI and registry, uploads included, with no tunnel", async () => {
    const { seen } = await remote({ tunnels: false });
    const { trials } = await run({ models: "baseline:oracle", comfyui, "registry-url": "http://registry.test" });
    expect(trials[0].total).toBe(20);
    expect(new Set(seen)).toEqual(new Set(["GET comfy.test:8188", "POST comfy.test:8188", "GET registry.test"]));
  });

  test("ComfyUI's socket goes through a tunnel", async () => {
    const { seen } = await remote();
    expect((await attemptBy(bySocket, "generate", { comfyui })).result.verdict).toBe("PASS");
    expect(seen).toContain("CONNECT comfy.test:8188");
  });

  test("a socket that it refuses is an ERROR that names it", async () => {
    await remote({ tunnels: false });
    expect((await attemptBy(bySocket, "generate", { comfyui })).result).toMatchObject({
      verdict: "ERROR",
      reason: expect.stringMatching(/the proxy in http_proxy refused the connection with HTTP 403/),
    });
  });

  test("a ComfyUI that it cannot reach gets a message that tells of NO_PROXY", async () => {
    await remote();
    await expect(run({ comfyui: "other.test" })).rejects.toThrow(/HTTP 502.*proxy in http_proxy, unless NO_PROXY/);
  });

  test("its being down is not taken for ComfyUI's", async () => {
    withProxyVariables({ HTTP_PROXY: await deadUrl() });
    await expect(run({ comfyui })).rejects.toThrow(/proxy in HTTP_PROXY did not answer: ECONNREFUSED\)\. To go direct/);
  });

  test("`submit` reaches a hub and GitHub", async () => {
    const [hub, github, { out }] = [await openHub(), await fakeGitHub(), await run({ models: "baseline:idle" })];
    const proxy = await fakeProxy({ "hub.test": hub.url, "github.test": github.env.GITHUB_API_URL }, { login: LOGIN });
    withProxyVariables({ HTTP_PROXY: loggedIn(proxy) });
    const env = { ARENA_HUB_TOKEN: TOKEN, GITHUB_API_URL: "http://github.test", GITHUB_TOKEN: "visitor-token" };
    const submit = (...args) => cli(["submit", "--out", out, ...args], { env });
    expect(await submit("--hub", "http://hub.test")).toMatchObject({ code: 0 });
    expect((await hub.json("/v1/leaderboard")).rows).toHaveLength(1);
    expect(await submit("--pr", "--repo", UPSTREAM)).toMatchObject({ code: 0 });
    expect(github.pulls).toHaveLength(1);
  });

  test("its password reaches no log and no record", async () => {
    const said = `no way for ${LOGIN}, ${btoa(LOGIN)}`;
    const provider = await fakeProvider([failure(400, { error: { message: said } })]);
    withProxyVariables({ HTTP_PROXY: loggedIn(await fakeProxy({ "models.test": provider.url }, { login: LOGIN })) });
    const out = scratch();
    const model = ["--api", "openai", "--base-url", "http://models.test/v1", "--models", provider.openai.models];
    const { output } = await cli(["run", ...model, "--comfyui", "sandbox", "--scenarios", "queue", "--out", out]);
    for (const text of [output, everythingIn(out)]) expect(text).toContain("no way for me:[redacted], [redacted]");
  });
});

describe("a remote tool server", () => {
  function remoteProfile() {
    const path = join(scratch(), "profile.json");
    const place = { url: "http://tools.test/mcp", headers: { "x-comfyui": "{comfyui}" } };
    const roles = { allow: ["jobs"], capabilities: { queue: ["jobs"] } };
    writeFileSync(path, JSON.stringify({ profileVersion: 2, name: "remote", ...place, ...roles }));
    return path;
  }

  test("is reached through the proxy", async () => {
    const server = background([SCRIPTED_SERVER], { env: { PORT: "0", SPEC: JSON.stringify({ tools: [JOBS] }) } });
    const [url] = await server.waitFor(/http:\S+/);
    withProxyVariables({ HTTP_PROXY: (await fakeProxy({ "tools.test": url })).url });
    const { results } = await run({ ...(await jobsReader()).openai, tools: remoteProfile(), scenarios: "queue" });
    expect(results[0].verdict).toBe("PASS");
  });

  test("is not blamed for a proxy that is down, so a gate does not fail", async () => {
    withProxyVariables({ HTTP_PROXY: await deadUrl() });
    await expect(run({ models: "baseline:idle", tools: remoteProfile() })).rejects.toMatchObject({
      message: expect.stringMatching(/the proxy in HTTP_PROXY did not answer/),
      unavailable: true,
    });
  });
});

describe("a program that is handed a proxy reaches the witness directly", () => {
  const obeying = async () => ({ HTTP_PROXY: await deadUrl(), NO_PROXY: "corp.test", NODE_USE_ENV_PROXY: "1" });

  test("an agent", async () => {
    const env = await obeying();
    const agent = async (kit) => ({ ...(await kit.counts()), exempt: kit.env.no_proxy });
    const { result, finalAnswer } = await attemptBy(agent, "queue", { env, "agent-env": Object.keys(env).join() });
    expect(result.verdict).toBe("PASS");
    expect(finalAnswer).toContain("corp.test,127.0.0.1,localhost,::1");
  });

  test("a tool server", async () => {
    expect(await callsThrough(profileOf([JOBS], { env: await obeying() }), [["jobs"]])).toMatchObject([{ ok: true }]);
  });
});
