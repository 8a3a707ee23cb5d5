import { describe, expect, onTestFinished, test } from "vitest";
import { saveRecord } from "../core/store/results/records.ts";
import { run, scratch } from "../test/support/arena.ts";
import { NO_BROWSER, openVisitor, SCREENS } from "../test/support/browser.ts";
import { fieldRecords } from "../test/support/field.ts";
import { BOAT, boat, suiteFolder } from "../test/support/folders.ts";
import { fakeProvider, openAiCall, openAiReply, QUEUE_SEED, queueReader } from "../test/support/provider.ts";
import { startViewer } from "./server.ts";

async function view(out) {
  const viewer = await startViewer(out, 0);
  onTestFinished(viewer.close);
  return viewer.url;
}

/** Two models draw a boat. One gets the cfg wrong. */
async function pictureFolder() {
  const graphs = { careful: boat(), hasty: boat({ cfg: 7 }) };
  const replies = ({ model, messages }) => {
    const last = messages.at(-1);
    if (last.role !== "tool") return openAiCall({ name: "run_workflow", arguments: { workflow: graphs[model] } });
    return openAiReply({ content: JSON.stringify({ prompt_id: JSON.parse(last.content).prompt_id }) });
  };
  const provider = await fakeProvider(replies, { models: Object.keys(graphs) });
  return (await run({ ...provider.openai, suite: suiteFolder(BOAT) })).out;
}

describe.skipIf(NO_BROWSER).each(SCREENS)("on a $screen, in $colorScheme", (screen) => {
  test("a folder has the hub's pages", async () => {
    const out = scratch();
    for (const record of await fieldRecords()) await saveRecord(out, record);
    const { page, open, follow, link } = await openVisitor(screen);
    const board = await open(await view(out), "view-board");
    expect(board).toContain("These trials ran on the sandbox");
    expect(board).not.toMatch(/provisional|Trust/);
    expect(await follow(link("8 GB"))).toMatch(/Best for 8 GB\s+slate:8b-q4_K_M/);
    expect(await follow(link(/^Against Q8_0/), "view-versus")).toMatch(/B is better[\s\S]*breakfix/);
    expect(await follow(link("side by side"))).toMatch(/FAIL[\s\S]*PASS/);
    await follow(link("Comfy Arena"));
    await follow(page.locator(".score a").first(), "view-model");
    expect(await follow(link("3 × called no tool"))).toContain("✗ called a tool");
    await follow(link("Suspects"));
    expect(await follow(page.locator("#in-queue dd a").first())).toContain("call_tool → generate_image");
  });

  test("a picture task shows the model's picture, the reference and their difference side by side", async () => {
    const { page, open, follow, link } = await openVisitor(screen);
    await open(await view(await pictureFolder()));
    await follow(page.locator("tr", { hasText: "hasty" }).locator(".score a"));
    const attempt = await follow(link("1 × made the wrong result"), "view-pictures");
    expect(attempt).toMatch(/cfg of node 5 \(KSampler\) is 7[\s\S]*Their difference\s+too far/);
    const boxes = [];
    for (const name of ["The model's picture", "The reference", "Their difference"])
      boxes.push(await page.getByRole("img", { name }).boundingBox());
    expect(new Set(boxes.map(({ y }) => y)).size).toBe(1);
    expect(await follow(link("How other models fare"))).toMatch(/An example task[\s\S]*Render a boat\./);
    await follow(link("Compare"));
    await follow(page.getByRole("button", { name: "Compare" }));
    expect(await follow(link("side by side"), "view-side-by-side")).toMatch(/the pixels are the same[\s\S]*too far/);
  });

  test("the board follows a run under way, by itself", async () => {
    const [out, release] = [scratch(), Promise.withResolvers()];
    const reader = queueReader();
    const provider = await fakeProvider(async (body, dialect) => {
      if (body.messages[1].content.includes("queue")) await release.promise;
      return reader(body, dialect);
    });
    const { page, open, look } = await openVisitor(screen);
    expect(await open(await view(out))).toContain("This folder has no trial yet");
    const running = run({ ...provider.openai, out, seed: QUEUE_SEED, scenarios: "health,models,queue" });
    onTestFinished(() => Promise.all([release.resolve(), running]));

    await page.getByText("with 1 attempt left").waitFor();
    await Promise.all([page.waitForURL(/paused/), page.getByRole("link", { name: "Stop reloading" }).click()]);
    expect(await look("view-live")).toMatch(/pebble:4b · \d\/4 · seed 1\s+under way/);
    await page.getByRole("link", { name: "Follow it" }).click();
    release.resolve();
    await page.getByText("not counted: incomplete").waitFor();
    expect(await look()).not.toContain("under way");
  });
});
