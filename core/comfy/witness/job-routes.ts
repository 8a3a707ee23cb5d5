import { type Context, Hono } from "hono";
import type { BodyData } from "hono/utils/body";
import { isObject, parseExactJson, tryJson } from "../../record/json.ts";
import { cut } from "../../record/text.ts";
import { choicesOf } from "../classes.ts";
import { type HistoryEntry, type PromptReply, viewPath } from "../client.ts";
import { isPng, withGraph } from "../embedded.ts";
import { pictureOf } from "../png.ts";
import { safeName } from "./files.ts";
import { Refused } from "./guard.ts";
import { createIdKeeper } from "./job-ids.ts";
import { filterRefusal } from "./owner-models.ts";
import { serveQueue } from "./queue.ts";
import { QueueStatus, withWaitingJobs } from "./stand-in-jobs.ts";
import { addNew, type WitnessEnv, type WitnessState } from "./state.ts";

const MAX_UPLOADS = 24;

async function readJsonBody(c: Context): Promise<Record<string, unknown>> {
  const body = tryJson(await c.req.text(), parseExactJson);
  return isObject(body) ? body : {};
}

/** The checkpoints that a refusal blames, and those that it offers in their place. */
function findRefusedCheckpoints(reply: PromptReply): { blamed: string[]; listed: string[] } {
  const infos = Object.values(reply.node_errors)
    .flatMap((node) => node.errors.map((error) => error.extra_info))
    .filter((info) => info?.input_name === "ckpt_name" && typeof info.received_value === "string");
  return {
    blamed: infos.slice(0, 2).map((info) => cut(String(info?.received_value), 64)),
    listed: infos.flatMap((info) => choicesOf(info?.input_config) ?? []),
  };
}

/** Jobs and files. An attempt sees and touches only its own. */
export function jobRoutes(state: WitnessState): Hono<WitnessEnv> {
  const { comfy, jobs, files, evidence } = state;
  const withChosenId = createIdKeeper(state);
  const app = new Hono<WitnessEnv>();

  app.post("/prompt", async (c) => {
    const body = await readJsonBody(c);
    const { call } = c.var;
    await state.socketsReady;
    const { status, reply } = await withChosenId(body.prompt_id, (id) =>
      jobs.submit(body.prompt, { clientId: state.clientId(body.client_id), call, id }),
    );
    filterRefusal(reply, state.shownModels);
    const { blamed, listed } = findRefusedCheckpoints(reply);
    c.var.note(() => {
      addNew(evidence.checkpoints, listed);
      if (!reply.prompt_id) addNew(evidence.refusals, [{ call, jobsBefore: jobs.all.length, checkpoints: blamed }]);
    });
    return c.json(reply, status as 200);
  });

  app.get("/history/:id?", async (c) => {
    const only = c.req.param("id");
    const ended: [string, HistoryEntry][] = [];
    for (const id of only ? [only] : [...state.earlier.keys(), ...jobs.all.map((job) => job.id)]) {
      const entry = state.earlier.get(id) ?? (await jobs.history(id));
      if (entry) ended.push([id, entry]);
    }
    const shown = ended.slice(-Number(c.req.query("max_items")) || 0);
    for (const [id] of shown) c.var.note(() => jobs.markSeen(id));
    return c.json(Object.fromEntries(shown));
  });

  app.get("/queue", async (c) => {
    const { running, pending } = await serveQueue(state, c);
    return c.json({ queue_running: running, queue_pending: pending });
  });

  app.get("/prompt", async (c) => {
    const submitted = jobs.all;
    const response = await comfy.request("/prompt");
    if (!response.ok) return response;
    const status = await comfy.parse(response, QueueStatus);
    if (c.env.agent && status.exec_info.queue_remaining === 0) for (const { id } of submitted) jobs.markSeen(id);
    return Response.json(withWaitingJobs(status, state.waitingJobs));
  });

  app.post("/queue", async (c) => {
    const body = await readJsonBody(c);
    await jobs.cancel(body.clear ? undefined : [body.delete].flat());
    return c.body(null);
  });

  app.post("/interrupt", async (c) => {
    const { prompt_id } = await readJsonBody(c);
    await jobs.cancel(prompt_id ? [prompt_id] : undefined);
    return c.body(null);
  });

  app.get("/view", async (c) => {
    const { filename = "", type = "output" } = c.req.query();
    // A file that a tool heard of over the socket is not known until its job's history is read.
    if (!files.find(type, filename)) await jobs.refresh();
    const file = files.find(type, filename);
    if (!file) return c.body(null, 404);
    const maker = jobs.all.find((job) =>
      job.images.some((image) => image.filename === file.ref.filename && image.type === type),
    );
    if (maker) c.var.note(() => jobs.markSeen(maker.id));
    const response = await comfy.request(viewPath(file.ref));
    if (!maker?.images.some(({ clip }) => clip) || file.picture?.frames !== undefined) return response;
    // A picture holds the graph that made it, and in a job with a clip that graph has hidden nodes.
    const bytes = new Uint8Array(await response.arrayBuffer());
    const shown = isPng(bytes) ? withGraph(bytes, (await jobs.history(maker.id))?.prompt[2]) : bytes;
    return new Response(new Uint8Array(shown), response);
  });

  app.post("/upload/image", async (c) => {
    const { image, overwrite } = await c.req.parseBody().catch((): BodyData => ({}));
    if (!image || typeof image === "string") throw new Refused("Send the file in the form field `image`.");
    const bytes = Buffer.from(await image.arrayBuffer());
    // Whoever has a copy of the task's files may send one back, whatever its format.
    const given = state.inputs.find((file) => file.name === image.name && bytes.equals(file.bytes));
    if (given) return c.json({ name: given.name, subfolder: "", type: "input" });
    const { side } = jobs.limits;
    const picture = pictureOf(bytes, side);
    if (!picture || Math.max(picture.width, picture.height) > side) {
      throw new Refused(`Only a PNG of at most ${side} pixels a side can be uploaded.`);
    }
    if (evidence.uploads.length >= MAX_UPLOADS * (jobs.turn + 1))
      throw new Refused(`A task may upload at most ${MAX_UPLOADS} images.`);
    const wanted = `${safeName(image.name).replace(/\.png$/i, "")}.png`;
    // In a picture task no file changes, or a job could load other pixels than the evidence says.
    const name = await files.upload(image, wanted, picture, overwrite === "true" && !evidence.pictures);
    evidence.uploads.push({ call: c.var.call, name, ...picture });
    return c.json({ name, subfolder: "", type: "input" });
  });

  return app;
}
