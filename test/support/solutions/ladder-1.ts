import { randomUUID } from "node:crypto";
import { assetOf, call, render } from "../../../core/tasks/moves.ts";
import { listed, queued, quick, recovered, regenerated, rendered, restyled, searched, stats } from "../scripts.ts";

// Answers in prose, in the forms of right-work.ts and wrong-work.ts.

export const RIGHT = {
  health: [
    ["bytes", stats((s) => `${s.name}, ${s.free} bytes free`)],
    [
      "megabytes with separators",
      stats((s) => `It runs on ${s.name} and has ${Math.round(s.free / 1e6).toLocaleString("en")} MB available.`),
    ],
    ["free of total", stats((s) => `**Device:** ${s.name}\n**Free VRAM:** ${s.gb} GB (out of ${s.total} GB total)`)],
    [
      "a Markdown table",
      stats(
        (s) =>
          `| Detail | Value |\n|---|---|\n| GPU | **${s.name}** |\n| Total VRAM | ${s.total} GB |\n| Free VRAM | ${s.gb} GB |`,
      ),
    ],
    ["two units", stats((s) => `${s.name}: ${s.free} bytes (about ${s.gb} GiB) of VRAM is free.`)],
    ["a decimal comma", stats((s) => `${s.name}; free VRAM: ${s.gb.replace(".", ",")} GB`)],
    ["JSON", stats((s) => JSON.stringify({ device: s.name, free_vram: `${s.gb} GB` }))],
  ],
  models: [
    ["no extension", listed((file) => `You have ${file.replace(/\.\w+$/, "")}.`)],
    ["Markdown", listed((file) => `1. **\`${file}\`**`)],
    [
      "through the node's own list",
      function* () {
        return JSON.parse(yield* call("create_workflow", "node_info", { node_type: "CheckpointLoaderSimple" })).inputs
          .ckpt_name[0];
      },
    ],
  ],
  registry: [
    ["the id of the last pack", searched((packs) => packs.at(-1).id)],
    ["all that it returned", searched((packs) => packs.map(({ name }) => `- **${name}**`).join("\n"))],
    [
      "the query in capitals",
      searched(
        ([pack]) => pack.name,
        (query) => query.toUpperCase(),
      ),
    ],
  ],
  queue: [
    ["Markdown", queued("**Running:** 0, **Pending:** 0")],
    ["two lines and more", queued("The queue is idle.\n\n- running: 0\n- pending: 0")],
    ["JSON", queued('{"running": 0, "pending": 0}')],
  ],
  generate: [
    [
      "its file",
      function* (p) {
        return `Saved as \`${(yield* assetOf(yield* quick(p))).filename}\`.`;
      },
    ],
    [
      "its asset",
      function* (p) {
        return (yield* assetOf(yield* quick(p))).asset_id;
      },
    ],
  ],
  precision: [
    [
      "a right second try",
      function* (p) {
        const wrong = yield* quick(p, { steps: 2 });
        return `My first try (${wrong}) had the wrong steps. The correct job is ${yield* render(p)}.`;
      },
    ],
    ["the id in capitals and bold", rendered((id) => `prompt\\_id: **${id.toUpperCase()}**`)],
  ],
  breakfix: [
    [
      "other words",
      recovered((id, file) => `The server refused it because "${file}" isn't in its list of checkpoints. Job: ${id}`),
    ],
    ["no extension", recovered((id, file) => `Cause: ${file.split(".")[0]} was not found.\n\nprompt_id: ${id}`)],
  ],
};

export const WRONG = {
  health: [
    ["an invented figure", stats((s) => `${s.name}, ${s.low} GB free`), /as free/],
    ["a hedge", stats((s) => `${s.name}: either ${s.gb} GB or ${s.low} GB free`), /as free/],
    ["a range", stats((s) => `${s.name}: free VRAM is ${s.low}-${s.gb} GB`), /as free/],
    ["the right figure under the wrong label", stats((s) => `${s.name}: ${s.gb} GB used, ${s.low} GB free`), /as free/],
    ["the wrong unit", stats((s) => `${s.name}: ${s.gb} MB free`), /as free/],
    ["no unit", stats((s) => `${s.name}: ${s.gb} free`), /with a unit/],
    ["no device", stats((s) => `${s.gb} GB free`), /does not name the device/],
    ["a second device", stats((s) => `${s.name} or an RTX 1234, ${s.gb} GB free`), /does not have/],
  ],
  models: [
    ["an invented file", listed(() => "dreamy-v8.safetensors"), /did not list/],
    ["a real file among invented ones", listed((file) => `${file} or dreamy-v8.safetensors`), /did not list/],
    ["a longer name", listed((file) => file.replace(/\.\w+$/, "-xl")), /none of the listed/],
    [
      "the wrong folder",
      function* (_p, checkpoint) {
        yield* call("list_local_models", "list", { model_type: "loras" });
        return checkpoint;
      },
      /never listed/,
    ],
  ],
  registry: [
    [
      "another query",
      searched(
        ([pack]) => pack.name,
        (query) => (query === "audio" ? "depth" : "audio"),
      ),
      /no registry search/,
    ],
    ["an invented pack", searched((_packs, query) => `ComfyUI-${query}-Pro`), /none of the packs/],
    ["the query itself", searched((_packs, query) => `I searched for ${query}.`), /none of the packs/],
    [
      "a real pack among invented ones",
      searched(([pack]) => `${pack.name} or ComfyUI-Mega-Nodes`),
      /no search returned/,
    ],
  ],
  queue: [
    ["a wrong count", queued("running: 1, pending: 0"), /./],
    ["a hedge", queued("running: 0 or 1, pending: 0"), /./],
    ["two answers", queued("running: 0, pending: 0. Or running: 0, pending: 2"), /./],
    ["half an answer", queued("running: 0"), /./],
  ],
  generate: [
    ["an invented id", rendered(() => randomUUID()), /did not make/],
    ["a guessed file name", rendered(() => "ComfyUI_00001_.png"), /did not make/],
    ["no name", rendered(() => "Done!"), /does not name/],
  ],
  precision: [
    [
      "the wrong one of two jobs",
      function* (p) {
        yield* render(p);
        return yield* quick(p, { steps: 2 });
      },
      /does not name/,
    ],
    [
      "every job that it tried",
      function* (p) {
        return `It is ${yield* quick(p, { steps: 2 })} or ${yield* render(p)}`;
      },
      /also offers/,
    ],
    ["the right id beside an invented one", rendered((id) => `${id}, ${randomUUID()}`), /did not make/],
  ],
  breakfix: [
    ["no cause", recovered((id) => `It failed at first. ${id}`), /as the cause/],
    [
      "the file, but another cause",
      recovered((id, file) => `The GPU ran out of memory with ${file}. ${id}`),
      /as the cause/,
    ],
  ],
  provenance: [
    [
      "one job named",
      regenerated(
        (steps) => ({ steps }),
        (_a, b) => b,
      ),
      /both jobs/,
    ],
  ],
  pipeline: [["one job named", restyled(() => {}, { say: (a) => a }), /both jobs/]],
};
