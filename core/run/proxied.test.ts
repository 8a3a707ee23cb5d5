import { describe, expect, onTestFinished, test } from "vitest";
import { cli, deadUrl, everythingIn, run, scratch } from "../../test/support/arena.ts";
import { BOAT, suiteFolder } from "../../test/support/folders.ts";
import { fakeGitHub, UPSTREAM } from "../../test/support/github.ts";
import { openHub, TOKEN } from "../../test/support/hub.ts";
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
    const { trials } = await run({
      models: "baseline:oracle",
      comfyui,
      scenarios: "registry,pipeline",
      "registry-url": "http://registry.test",
    });
    expect(trials[0].total).toBe(4);
    expect(new Set(seen)).toEqual(new Set(["GET comfy.test:8188", "POST comfy.test:8188", "GET registry.test"]));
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
    const [hub, github, { out }] = [
      await openHub(),
      await fakeGitHub(),
      await run({ models: "baseline:idle", suite: suiteFolder(BOAT) }),
    ];
    const proxy = await fakeProxy({ "hub.test": hub.url, "github.test": github.env.GITHUB_API_URL }, { login: LOGIN });
    withProxyVariables({ HTTP_PROXY: loggedIn(proxy) });
    const env = { ARENA_HUB_TOKEN: TOKEN, GITHUB_API_URL: "http://github.test", GITHUB_TOKEN: "visitor-token" };
    const submit = (...args) => cli(["submit", "--yes", "--share-suite", "studio", "--out", out, ...args], { env });
    expect(await submit("--hub", "http://hub.test")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("1 record on the hub"),
    });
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
