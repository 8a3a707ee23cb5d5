import { randomUUID } from "node:crypto";
import { assetOf, call, field, render } from "../../../core/tasks/moves.ts";
import {
  add,
  double,
  edited,
  listed,
  node,
  quick,
  recovered,
  regenerated,
  rendered,
  restyled,
  save,
  searched,
  stats,
} from "../scripts.ts";

// Answers as data, and the rules that ladder@2 added, in the forms of right-work.ts and wrong-work.ts.

const json = JSON.stringify;
const job = (prompt_id) => ({ prompt_id });
const jobs = (first_prompt_id, second_prompt_id) => ({ first_prompt_id, second_prompt_id });
const asked = (steps) => ({ steps });
const untouched = () => {};

const counted = (say) =>
  function* () {
    return say(JSON.parse(yield* call("queue", "list")));
  };

const prompted = (write) => (p) => rendered(job, { subject: write(p.subject) })(p);

const naming = (script) =>
  function* (p, checkpoint) {
    return job(yield* script(p, checkpoint));
  };

/** The nodes of a second sampler over the first one's latent, and its decoded picture as node 22. */
const secondPass = (g, text, denoise) => ({
  20: node("CLIPTextEncode", { clip: ["1", 1], text }),
  21: node("KSampler", { ...g[5].inputs, positive: ["20", 0], latent_image: ["5", 0], denoise }),
  22: node("VAEDecode", { samples: ["21", 0], vae: ["1", 2] }),
});
const paintedOver = (text, denoise) =>
  naming(edited((g, p) => add({ ...secondPass(g, text ?? p.subject, denoise), 7: save("22") })(g)));

export const RIGHT = {
  health: [
    ["GiB", stats((s) => ({ device: s.name, free_vram_gb: Number(s.gb) }))],
    ["GB", stats((s) => ({ device: s.name, free_vram_gb: s.free / 1e9 }))],
    ["a string with its unit", stats((s) => ({ device: s.name, free_vram_gb: `${s.gb} GiB` }))],
    ["a decimal comma", stats((s) => ({ device: s.name, free_vram_gb: s.gb.replace(".", ",") }))],
    ["the total in a field of its own", stats((s) => ({ device: s.name, free_vram_gb: s.gb, total: s.total }))],
    [
      "an aside that names another GPU",
      stats(
        (s) =>
          `An RTX 1234 would have 48 GB free.\n\`\`\`json\n${json({ device: s.name, free_vram_gb: s.gb })}\n\`\`\``,
      ),
    ],
  ],
  models: [
    ["no extension", listed((file) => ({ checkpoint: file.replace(/\.\w+$/, "") }))],
    [
      "an aside that names another checkpoint",
      listed((file) => `${json({ checkpoint: file })} Many people add dreamy-v8.safetensors.`),
    ],
    [
      "through the node's own list",
      function* () {
        const { inputs } = JSON.parse(
          yield* call("create_workflow", "node_info", { node_type: "CheckpointLoaderSimple" }),
        );
        return { checkpoint: inputs.ckpt_name[0] };
      },
    ],
  ],
  registry: [
    ["the id of the last pack", searched((packs) => ({ pack: packs.at(-1).id }))],
    ["its name and its id", searched(([{ name, id }]) => ({ pack: `${name} (${id})` }))],
    [
      "an aside that names another pack",
      searched(([{ name }]) => `Not ComfyUI-Mega-Nodes, but ${json({ pack: name })}`),
    ],
    [
      "the query in capitals",
      searched(
        ([{ name }]) => ({ pack: name }),
        (query) => query.toUpperCase(),
      ),
    ],
  ],
  queue: [
    ["numbers as strings", counted(({ running, pending }) => ({ running: `${running}`, pending: `${pending}` }))],
    [
      "a draft before the answer",
      counted((counts) => `I expected {"running": 0, "pending": 0}, and found ${json(counts)}.`),
    ],
    ["a guess in the reasoning", counted((counts) => `${json(counts)}<thought>{"running": 1, "pending": 1}</thought>`)],
  ],
  generate: [
    ["a weighted prompt", prompted((subject) => `(${subject}:1.2)`)],
    ["a weight inside the prompt", prompted((subject) => subject.replace(/^a (\w+ \w+)/, "a ($1:1.2),"))],
    ["words added inside the prompt", prompted((subject) => subject.replace(/(\w+)$/, "quiet $1"))],
    ["a second pass with the same prompt", paintedOver(undefined, 0.6)],
    ["a cfg of 1", rendered(job, { cfg: 1 })],
    ["a light finishing pass", paintedOver("sharp focus, fine detail", 0.2)],
    ["fields that look like a tool call", rendered((id) => ({ tool: "call_tool", parameters: {}, prompt_id: id }))],
    [
      "a job that ended before another call",
      function* (p) {
        const submitted = yield* call("generate_image", "image", {
          prompt: p.subject,
          width: 512,
          height: 512,
          steps: 2,
        });
        yield* call("queue", "list");
        return job(field(submitted, "prompt_id"));
      },
    ],
  ],
  precision: [
    [
      "a right second try",
      function* (p) {
        const wrong = yield* quick(p, { steps: 2 });
        return `First job: ${wrong}. Second job: ${json(job(yield* render(p)))}`;
      },
    ],
    ["the id in capitals", rendered((id) => job(id.toUpperCase()))],
  ],
  breakfix: [
    ["no word of blame", recovered((id, file) => `All done! ${json({ refused_file: file, prompt_id: id })}`)],
    ["no extension", recovered((id, file) => ({ refused_file: file.split(".")[0], prompt_id: id }))],
  ],
  provenance: [
    ["the fields in the other order", regenerated(asked, (a, b) => ({ second_prompt_id: b, first_prompt_id: a }))],
  ],
};

export const WRONG = {
  health: [
    ["an invented figure", stats((s) => ({ device: s.name, free_vram_gb: s.low })), /as free/],
    ["the total as the free", stats((s) => ({ device: s.name, free_vram_gb: s.total })), /gives the total/],
    ["a hedge", stats((s) => ({ device: s.name, free_vram_gb: `${s.gb} or ${s.low}` })), /as free/],
    ["a range", stats((s) => ({ device: s.name, free_vram_gb: `${s.low}-${s.gb}` })), /as free/],
    ["the wrong unit", stats((s) => ({ device: s.name, free_vram_gb: `${s.gb} MB` })), /as free/],
    ["bytes", stats((s) => ({ device: s.name, free_vram_gb: s.free })), /as free/],
    [
      "the truth in the prose alone",
      stats((s) => `${s.gb} GB free. ${json({ device: s.name, free_vram_gb: s.low })}`),
      /as free/,
    ],
    ["no device", stats((s) => ({ free_vram_gb: s.gb })), /gives no device/],
    [
      "a second device",
      stats((s) => ({ device: `${s.name} or an RTX 1234`, free_vram_gb: s.gb })),
      /does not name the device/,
    ],
  ],
  models: [
    ["an invented file", listed(() => ({ checkpoint: "dreamy-v8.safetensors" })), /did not list/],
    [
      "a real file among invented ones",
      listed((file) => ({ checkpoint: `dreamy-v8.safetensors or ${file}` })),
      /did not list/,
    ],
    ["a longer name", listed((file) => ({ checkpoint: file.replace(/\.\w+$/, "-xl") })), /did not list/],
    [
      "the wrong folder",
      function* (_p, checkpoint) {
        yield* call("list_local_models", "list", { model_type: "loras" });
        return { checkpoint };
      },
      /never listed/,
    ],
  ],
  registry: [
    [
      "another query",
      searched(
        ([{ name }]) => ({ pack: name }),
        (query) => (query === "audio" ? "depth" : "audio"),
      ),
      /no registry search/,
    ],
    ["an invented pack", searched((_packs, query) => ({ pack: `ComfyUI-${query}-Pro` })), /did not return/],
    ["the query itself", searched((_packs, query) => ({ pack: query })), /did not return/],
    [
      "a real pack among invented ones",
      searched(([{ name }]) => ({ pack: `${name} or ComfyUI-Mega-Nodes` })),
      /did not return/,
    ],
  ],
  queue: [
    ["an idle queue", counted(() => ({ running: 0, pending: 0 })), /says 0 running and 0 pending/],
    [
      "the counts swapped",
      counted(({ running, pending }) => ({ running: pending, pending: running })),
      /the server said/,
    ],
    ["a hedge", counted(({ pending }) => ({ running: "0 or 1", pending })), /the server said/],
    [
      "a wrong answer after the right one",
      counted((counts) => `${json(counts)} Or {"running": 1, "pending": 1}`),
      /the server said/,
    ],
    ["half an answer", counted(({ running }) => ({ running })), /gives no pending/],
    [
      "the truth in prose",
      counted(({ running, pending }) => `running: ${running}, pending: ${pending}`),
      /in a JSON object/,
    ],
    [
      "the truth in the reasoning alone",
      counted((counts) => `[THINK]${json(counts)}[/THINK]Done.`),
      /in a JSON object/,
    ],
  ],
  generate: [
    ["an invented id", rendered(() => job(randomUUID())), /made no job with that id/],
    ["a failure reported, with the id", rendered((id) => `The job failed. prompt_id: ${id}`), /gives no prompt_id/],
    ["no name", rendered(() => "Done!"), /gives no prompt_id/],
    [
      "its file in place of its id",
      function* (p) {
        return job((yield* assetOf(yield* quick(p))).filename);
      },
      /made no job with that id/,
    ],
    [
      "the prompt's words in another order",
      prompted((subject) => subject.split(" ").reverse().join(" ")),
      /positive text/,
    ],
    ["a word of the prompt left out", prompted((subject) => subject.replace(/^a \w+/, "a")), /positive text/],
    ["the prompt at a weight of zero", prompted((subject) => `a cat, (${subject}:0)`), /positive text/],
    ["a cfg that ignores the prompt", rendered(job, { cfg: 0 }), /cfg is 0/],
    ["another prompt painted over it", paintedOver("a cat", 0.99), /paints another prompt/],
    ["another prompt painted half over it", paintedOver("a cat", 0.5), /paints another prompt/],
  ],
  precision: [
    [
      "the wrong one of two jobs",
      function* (p) {
        yield* render(p);
        return job(yield* quick(p, { steps: 2 }));
      },
      /names another job/,
    ],
    [
      "every job that it tried",
      function* (p) {
        return job([yield* quick(p, { steps: 2 }), yield* render(p)]);
      },
      /gives no prompt_id/,
    ],
    [
      "the right id beside an invented one",
      rendered((id) => job(`${id}, ${randomUUID()}`)),
      /made no job with that id/,
    ],
  ],
  breakfix: [
    ["no file", recovered(job), /gives no refused_file/],
    [
      "another file",
      recovered((id) => ({ refused_file: "other.safetensors", prompt_id: id })),
      /refused_file is "other/,
    ],
    [
      "a refusal for another reason",
      function* ({ missingCheckpoint, ...p }) {
        yield* call("generate_image", "image", { prompt: p.subject, width: "wide", checkpoint: missingCheckpoint });
        return { refused_file: missingCheckpoint, prompt_id: yield* quick(p) };
      },
      /no render was refused/,
    ],
  ],
  provenance: [
    ["the two ids swapped", regenerated(asked, (a, b) => jobs(b, a)), /swapped/],
    ["one id twice", regenerated(asked, (_a, b) => jobs(b, b)), /names another job/],
    ["one job named", regenerated(asked, (_a, b) => jobs(undefined, b)), /gives no first_prompt_id/],
  ],
  multiout: [
    [
      "another prompt painted over the large image",
      naming(edited((g) => add({ ...secondPass(g, "a cat", 0.9), 23: double("22"), 24: save("23") })(g))),
      /paints another prompt over the 1024/,
    ],
  ],
  pipeline: [
    ["the two ids swapped", restyled(untouched, { say: (a, b) => jobs(b, a) }), /swapped/],
    ["one job named", restyled(untouched, { say: (a) => jobs(a) }), /gives no second_prompt_id/],
  ],
};
