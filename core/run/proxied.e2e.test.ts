import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { attemptBy, bySocket } from "../../test/support/agents.ts";
import { background, deadUrl, run, scratch } from "../../test/support/arena.ts";
import { callsThrough, JOBS, jobsReader, profileOf, SCRIPTED_SERVER } from "../../test/support/profiles.ts";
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
