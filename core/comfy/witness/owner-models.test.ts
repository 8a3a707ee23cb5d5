import { expect, onTestFinished, test } from "vitest";
import { openArena } from "../../../test/support/arena.ts";
import { BOAT, boat, suiteFolder } from "../../../test/support/folders.ts";
import { tampered } from "../../../test/support/tampered.ts";
import { withWitness } from "../../run/target.ts";
import { KIT } from "../../tasks/suites/workshop/kit.ts";
import { filterClass } from "./owner-models.ts";

const OWNED = { checkpoints: ["base.safetensors", "client.ckpt"], loras: [KIT.ink, "client/logo.safetensors"] };
const ROUTES = [
  "models/checkpoints",
  "api/models/loras",
  "experiment/models/loras",
  "object_info/LoraLoader",
  "embeddings",
];

/** What each route, and then a refusal, tells an attempt on a server that passes for a real one. */
async function askAll(suite) {
  const { url } = await tampered((path, body) => {
    if (path === "/system_stats") return { ...body, system: { ...body.system, comfyui_version: "1.0.0" } };
    return path === "/embeddings" ? ["client"] : undefined;
  }, OWNED);
  const { target, close } = await openArena({ comfyui: url, suite });
  onTestFinished(close);
  const body = JSON.stringify({ prompt: boat({ checkpoint: "gone.safetensors" }) });
  return withWitness(target, "trial", async (witness) => {
    const replies = [
      ...ROUTES.map((route) => fetch(`${witness.url}/${route}`)),
      fetch(`${witness.url}/prompt`, { method: "POST", body }),
    ];
    return Promise.all(replies.map(async (reply) => (await reply).text()));
  });
}

test("a built-in suite is shown its checkpoint and the kit, and none of the owner's other models", async () => {
  const answers = await askAll("ladder");
  expect(answers.join()).not.toContain("client");
  expect(answers.slice(0, 2)).toEqual(['["base.safetensors"]', `["${KIT.ink}"]`]);
  expect(answers[3]).toContain(KIT.ink);
  expect(answers.at(-1)).toContain("'gone.safetensors' not in ['base.safetensors']");
});

test("a suite folder is shown them all", async () => {
  for (const answer of await askAll(suiteFolder(BOAT))) expect(answer).toContain("client");
});

test("the newer form of a choice keeps its other options", () => {
  const classWith = (options) => ({ input: { optional: { name: ["COMBO", { options, tooltip: "A file" }] } } });
  expect(filterClass(classWith(["none", "a.pth", "b.pth"]), ["b.pth"])).toEqual(classWith(["none", "b.pth"]));
});
