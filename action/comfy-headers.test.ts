import { expect, onTestFinished, test } from "vitest";
import { startSandbox } from "../core/comfy/sandbox/sandbox.ts";
import { step } from "../test/support/action.ts";
import { gateway } from "../test/support/proxy.ts";
import { post } from "./main.ts";

const ORACLE = { models: "baseline:oracle", scenarios: "queue" };
const LINES = "Authorization: Bearer planted-token\nCookie: id=planted-cookie\n";
const masksIn = (log) => [...log.matchAll(/^::add-mask::(.*?)\r?$/gm)].map(([, secret]) => secret);

async function guarded() {
  const sandbox = await startSandbox();
  onTestFinished(sandbox.close);
  return gateway(sandbox.url, ({ headers }) => (headers.authorization === "Bearer planted-token" ? undefined : [401]));
}

test("comfyui-headers logs in, and its values are masked", async () => {
  const { code, log } = await step({ ...ORACLE, comfyui: (await guarded()).url, "comfyui-headers": LINES });
  expect(code).toBe(0);
  expect(masksIn(log)).toEqual(expect.arrayContaining(["planted-token", "planted-cookie"]));
  expect(log.replace(/^::add-mask::.*/gm, "")).not.toContain("planted");
});

test("the step that cleans up logs in too", async () => {
  const { url, seen } = await guarded();
  const options = { entry: post, env: { STATE_tags: '["a"]' } };
  const { log } = await step({ ...ORACLE, comfyui: url, "comfyui-headers": LINES }, options);
  expect(seen.map(({ path }) => path)).toEqual(["/queue"]);
  expect(log).not.toContain("::warning::");
});

test("a bad line is masked before it is refused", async () => {
  const { code, log } = await step({ ...ORACLE, comfyui: "sandbox", "comfyui-headers": "planted-token" });
  expect(code).toBe(1);
  expect(log).toMatch(/^::add-mask::planted-token\r?\n::error::Line 1 of ARENA_COMFYUI_HEADERS/);
});
