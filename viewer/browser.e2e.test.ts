import { describe, expect, onTestFinished, test } from "vitest";
import { saveRecord } from "../core/store/results/records.ts";
import { run, scratch } from "../test/support/arena.ts";
import { NO_BROWSER, openVisitor, SCREENS } from "../test/support/browser.ts";
import { fieldRecords } from "../test/support/field.ts";
import { BOAT, boat, suiteFolder } from "../test/support/folders.ts";
import { fakeProvider, openAiCall, openAiReply, QUEUE_SEED, queueReader } from "../test/support/provider.ts";
import { view } from "../test/support/viewer.ts";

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
    const { page, open, follow, link, choice } = await openVisitor(screen);
    const board = await open((await view(out)).url, "view-board");
    expect(board).toContain("These trials ran on the sandbox");
    expect(board).not.toMatch(/provisional|Trust/);
    expect(await follow(await choice(link("8 GB")))).toMatch(/Best for 8 GB\s+slate:8b-q4_K_M/);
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
    await open((await view(await pictureFolder())).url);
    await follow(page.locator("tr", { hasText: "hasty" }).locator(".score a"));
    const attempt = await follow(link("1 × made the wrong result"), "view-pictures");
    expect(attempt).toMatch(/cfg of node 5 \(KSampler\) is 7[\s\S]*Their difference\s+too far/);
    const boxes = [];
    for (const name of ["The model's picture", "The reference", "Their difference"])
      boxes.push(await page.getByRole("img", { name }).boundingBox());
    expect(new Set(boxes.map(({ y }) => y)).size).toBe(1);
    expect(await follow(link("careful PASS"))).toMatch(/too far[\s\S]*the pixels are the same/);
    await page.goBack();
    expect(await follow(link("How other models fare"))).toMatch(/An example task[\s\S]*Render a boat\./);
    await follow(link("Compare"));
    await follow(page.getByRole("button", { name: "Compare" }));
    expect(await follow(link("side by side"), "view-side-by-side")).toMatch(/the pixels are the same[\s\S]*too far/);
  });

  test("an open board picks up a later run of another cohort, and keeps what is typed and opened", async () => {
    const [out, release] = [scratch(), Promise.withResolvers()];
    await run({ models: "baseline:oracle", tools: "direct", out });
    const reader = queueReader();
    const provider = await fakeProvider(async (body, dialect) => {
      if (body.messages[1].content.includes("queue")) await release.promise;
      return reader(body, dialect);
    });
    const viewer = await view(out);
    const { page, open, look } = await openVisitor({ ...screen, scripts: true });
    await open(viewer.url);
    const card = page.getByLabel("My card, in GB");
    if (!(await card.isVisible())) await page.locator("details", { has: card }).locator("summary").click();
    await card.fill("11");
    await page.getByRole("searchbox").fill("peb");
    await page.getByRole("button", { name: "My card" }).click();
    const running = run({ ...provider.openai, out, seed: QUEUE_SEED, scenarios: "health,models,queue" });
    onTestFinished(() => Promise.all([release.resolve(), running]));

    await page.getByText("with 1 attempt left").waitFor();
    expect(await look("view-live")).toMatch(/pebble:4b · 2 of 3 chosen tasks played.*\s+under way/);
    release.resolve();
    await page.getByText("a run of chosen tasks", { exact: true }).waitFor();
    expect(await look()).not.toContain("under way");
    expect([await card.inputValue(), await card.isVisible()]).toEqual(["11", true]);
    expect(await page.getByRole("searchbox").inputValue()).toBe("peb");
    expect(await page.locator(":popover-open").innerText()).toContain("card");

    await viewer.close();
    await page.getByText("no longer up to date").waitFor();
    await view(out, Number(new URL(viewer.url).port));
    await page.getByText("no longer up to date").waitFor({ state: "hidden" });
  });
});
