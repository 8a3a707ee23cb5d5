import { describe, expect, onTestFinished, test } from "vitest";
import { examine } from "../../cli/doctor/doctor.ts";
import { agentOf, bySocket } from "../../test/support/agents.ts";
import { quiet, run, scratch } from "../../test/support/arena.ts";
import { EXAMPLE } from "../../test/support/folders.ts";
import { gateway } from "../../test/support/proxy.ts";
import { startSandbox } from "../comfy/sandbox/sandbox.ts";
import { Stop } from "../players/budget.ts";
import { checkSuite } from "./check-suite.ts";
import { parseSettings } from "./settings.ts";

describe("Ctrl-C", () => {
  const oracle = { models: "baseline:oracle", scenarios: "generate" };
  const pictures = { models: "baseline:oracle", suite: EXAMPLE, scenarios: "poster" };
  const post = (count) => (seen) => seen.filter(({ path }) => path === "/prompt").length >= count;
  const after = (count) => (seen) => post(count)(seen.slice(0, -1));

  /** A ComfyUI that is interrupted once `isTime`, and then answers as `then` does. */
  async function interrupted(isTime, then, options) {
    const sandbox = await startSandbox(options);
    onTestFinished(sandbox.close);
    const controller = new AbortController();
    const reason = new Stop("it was interrupted");
    const { url, seen } = await gateway(sandbox.url, () => {
      if (isTime(seen)) controller.abort(reason);
      return controller.signal.aborted ? then() : undefined;
    });
    return { comfyui: url, direct: sandbox.url, signal: controller.signal, reason };
  }
  const frozen = () => new Promise(() => {});

  // A request would time out by itself after a minute.
  describe("does not wait for a frozen ComfyUI", { timeout: 55_000 }, () => {
    test.each([
      ["while connecting", () => true],
      ["in the trial render", after(1)],
    ])("%s", async (_stage, isTime) => {
      const { comfyui, signal, reason } = await interrupted(isTime, frozen);
      await expect(run({ ...oracle, comfyui }, { signal })).rejects.toBe(reason);
    });

    test.each([
      ["while a job is sent", () => oracle, post(2)],
      ["while a job is awaited", () => oracle, after(2)],
      ["in a reference", () => pictures, after(1)],
      [
        "under an agent",
        () => ({ agent: agentOf(bySocket), scenarios: "generate" }),
        (seen) => seen.at(-1).path === "/ws",
      ],
    ])("%s, and keeps no ERROR of it", async (_stage, typed, isTime) => {
      const { comfyui, signal } = await interrupted(isTime, frozen);
      const { shortfall, results } = await run({ ...typed(), comfyui }, { signal });
      expect(shortfall).toBe("The run stopped: it was interrupted.");
      expect(results).toEqual([]);
    });

    test("while an attempt's jobs are cancelled", async () => {
      const agent = agentOf(async ({ submit, graph }) => ({ prompt_id: await submit(graph({ steps: 100 })) }));
      const isCancelling = (seen) => seen.at(-1).path === "/interrupt";
      const { comfyui, signal } = await interrupted(isCancelling, frozen, { msPerStep: 500 });
      expect((await run({ agent, scenarios: "generate", comfyui }, { signal })).shortfall).toMatch(/interrupted/);
    });

    test.each([examine, checkSuite])("in %o", async (command) => {
      const { comfyui, signal, reason } = await interrupted(() => true, frozen);
      const settings = parseSettings({ ...pictures, comfyui, out: scratch() }, {});
      await expect(command(settings, { progress: quiet(), signal })).rejects.toBe(reason);
    });
  });

  test("still cancels a job that was on its way to a ComfyUI that is well", async () => {
    const { comfyui, direct, signal, reason } = await interrupted(post(1), () => undefined, { msPerStep: 600_000 });
    await expect(run({ ...oracle, comfyui }, { signal })).rejects.toBe(reason);
    expect(await (await fetch(`${direct}/queue`)).json()).toEqual({ queue_running: [], queue_pending: [] });
  });
});
