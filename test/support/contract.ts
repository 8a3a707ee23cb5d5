import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { pictureOf } from "../../core/comfy/png.ts";
import { img2img, txt2img } from "../../core/comfy/workflows.ts";
import { until } from "./arena.ts";

/** What the arena relies on in a ComfyUI. The sandbox and a real server must both keep it. */
export function testContract(urlOf) {
  const get = async (path) => (await fetch(urlOf() + path)).json();
  const post = (path, body) => fetch(urlOf() + path, { method: "POST", body: JSON.stringify(body) });
  const submit = async (prompt, rest) => (await post("/prompt", { prompt, ...rest })).json();
  const finish = (id) => until(async () => (await get(`/history/${id}`))[id]);
  const run = async (prompt) => finish((await submit(prompt)).prompt_id);
  const view = async (file) =>
    new Uint8Array(await (await fetch(`${urlOf()}/view?${new URLSearchParams(file)}`)).arrayBuffer());
  const imageOf = async (entry, node = 7) => pictureOf(await view(entry.outputs[node].images[0]));
  const checkpoint = async () => process.env.COMFYUI_DEFAULT_CHECKPOINT || (await get("/models/checkpoints"))[0];
  const graph = async (change) => {
    const made = txt2img({
      checkpoint: await checkpoint(),
      prompt: "a boat",
      width: 128,
      height: 128,
      steps: 2,
      ...change,
    });
    made[7].inputs.filename_prefix = `comfy-arena/contract/${randomUUID()}`;
    return made;
  };

  test("describes its device, its queue and its node classes, also under /api", async () => {
    expect((await get("/api/system_stats")).devices[0]).toMatchObject({
      name: expect.any(String),
      vram_free: expect.any(Number),
    });
    expect(await get("/queue")).toEqual({ queue_running: [], queue_pending: [] });
    const { KSampler } = await get("/object_info/KSampler");
    expect(KSampler).toMatchObject({ output: ["LATENT"], python_module: "nodes", output_node: false });
    expect(Object.keys(KSampler.input.required).sort().join()).toBe(
      "cfg,denoise,latent_image,model,negative,positive,sampler_name,scheduler,seed,steps",
    );
    expect(await get("/object_info/NoSuchNode")).toEqual({});
    expect(await get(`/history/${randomUUID()}`)).toEqual({});
  });

  test("renders a PNG whose sides are multiples of 8, into a subfolder", async () => {
    const entry = await run(await graph({ width: 300, height: 128 }));
    expect(entry.status).toMatchObject({ status_str: "success", completed: true });
    expect(entry.outputs[7].images[0]).toMatchObject({
      type: "output",
      subfolder: expect.stringMatching(/^comfy-arena.contract$/),
    });
    expect(await imageOf(entry)).toMatchObject({ width: 296, height: 128 });
  });

  test("keeps unwired nodes in the history, and stores numbers as numbers", async () => {
    const { prompt } = await run({
      ...(await graph({ steps: "2" })),
      9: { class_type: "PrimitiveInt", inputs: { value: 1 } },
    });
    expect(prompt[2][5].inputs.steps).toBe(2);
    expect(Object.keys(prompt[2]).includes("9")).toBe(true);
    expect(prompt[4]).toEqual(["7"]);
  });

  test.each([
    ["a missing checkpoint", (g) => Object.assign(g[1].inputs, { ckpt_name: "none.safetensors" }), "value_not_in_list"],
    ["a wrong link", (g) => Object.assign(g[5].inputs, { positive: ["1", 0] }), "return_type_mismatch"],
    ["a missing input", (g) => Object.assign(g[5].inputs, { cfg: undefined }), "required_input_missing"],
    ["a value out of range", (g) => Object.assign(g[5].inputs, { steps: 0 }), "value_smaller_than_min"],
  ])("refuses %s, with the cause in node_errors", async (_name, edit, type) => {
    const prompt = await graph();
    edit(prompt);
    const response = await post("/prompt", { prompt });
    expect(response.status).toBe(400);
    expect(Object.values((await response.json()).node_errors)[0].errors[0].type).toBe(type);
  });

  test("accepts a graph with one valid and one invalid output, and runs the valid one", async () => {
    const reply = await submit({
      ...(await graph()),
      9: { class_type: "SaveImage", inputs: { filename_prefix: "x" } },
    });
    expect(Object.keys(reply.node_errors)).toEqual(["9"]);
    expect(Object.keys((await finish(reply.prompt_id)).outputs)).toEqual(["7"]);
  });

  test("serves the same graph from cache, and other pixels for another seed", async () => {
    const prompt = await graph();
    const cached = async () => finish((await submit(prompt, { client_id: "contract" })).prompt_id);
    const [first, again, other] = [await cached(), await cached(), await run(await graph())];
    expect(again.outputs).toEqual(first.outputs);
    expect((await imageOf(other)).pixels).not.toBe((await imageOf(first)).pixels);
  });

  test("previews are temporary, and an uploaded image loads with its pixels", async () => {
    const first = await run(await graph());
    const form = new FormData();
    form.set("image", new Blob([await view(first.outputs[7].images[0])]), `${randomUUID()}.png`);
    form.set("subfolder", "comfy-arena/contract");
    const { name, subfolder } = await (await fetch(`${urlOf()}/upload/image`, { method: "POST", body: form })).json();
    const { 8: loader } = img2img({ checkpoint: "", prompt: "", image: `${subfolder}/${name}` });
    const second = await run({ 8: loader, 9: { class_type: "PreviewImage", inputs: { images: ["8", 0] } } });
    expect(second.outputs[9].images[0].type).toBe("temp");
    expect(await imageOf(second, 9)).toEqual(await imageOf(first));
  });

  test("deletes a waiting job, and interrupts a running one by its id", async () => {
    const slow = await submit(await graph({ steps: 5_000, width: 512, height: 512 }), { extra_data: { note: "kept" } });
    const waiting = await submit(await graph());
    const [running] = await until(
      async () => (await get("/queue")).queue_running[0] && (await get("/queue")).queue_running,
    );
    expect(running[3].note).toBe("kept");
    await post("/queue", { delete: [waiting.prompt_id] });
    const entry = await until(
      async () =>
        (await post("/interrupt", { prompt_id: slow.prompt_id })) &&
        (await get(`/history/${slow.prompt_id}`))[slow.prompt_id],
    );
    expect(entry.status).toMatchObject({ status_str: "error", completed: false });
    expect(await get(`/history/${waiting.prompt_id}`)).toEqual({});
  });

  test("tells a client over the socket that its job has ended", async () => {
    const client_id = randomUUID();
    const socket = new WebSocket(`${urlOf().replace("http", "ws")}/ws?clientId=${client_id}`);
    const events = [];
    socket.on("message", (bytes, isBinary) => isBinary || events.push(JSON.parse(bytes)));
    await once(socket, "open");
    const { prompt_id } = await submit(await graph(), { client_id });
    expect((await until(() => events.find(({ type }) => type === "execution_success"))).data.prompt_id).toBe(prompt_id);
    socket.close();
  });
}
