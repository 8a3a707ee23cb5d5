import { type Context, Hono } from "hono";
import { z } from "zod";
import { cut } from "../../record/text.ts";
import { choicesOf, readableClasses } from "../classes.ts";
import { BadStatus, FileNames, type NodeClass, SystemStats } from "../client.ts";
import { FILE_INPUTS } from "../media-nodes.ts";
import { filesInFolder } from "../model-folders.ts";
import { allowedNames } from "../nodes/table.ts";
import { refuseClass, runnableClass } from "./guard.ts";
import { filterClass, filterModels } from "./owner-models.ts";
import { addNew, type WitnessEnv, type WitnessState } from "./state.ts";

const MAX_STATS = 32;
const MAX_SEARCHES = 20;

/** Read-only facts about the server. */
export function serverRoutes(state: WitnessState): Hono<WitnessEnv> {
  const { comfy, files, jobs, classOf, allowNodes = [], shownModels } = state;
  const app = new Hono<WitnessEnv>();

  app.get("/system_stats", async (c) => {
    const { system, devices } = await comfy.get("/system_stats", SystemStats);
    c.var.note(({ stats }) => {
      addNew(stats, [
        {
          devices: devices
            .slice(0, 16)
            .map(({ name, vram_free, vram_total }) => ({ name, free: Math.max(0, vram_free), total: vram_total })),
          ramFree: system.ram_free ?? null,
          ramTotal: system.ram_total ?? null,
        },
      ]);
      stats.splice(0, stats.length - MAX_STATS);
    });
    return c.json({ system: { ...system, argv: [] }, devices });
  });

  for (const path of ["/features", "/node_replacements"]) app.get(path, () => comfy.request(path));
  app.get("/embeddings", (c) => (shownModels ? c.json([]) : comfy.request("/embeddings")));

  // The example workflows that ship with ComfyUI.
  app.get("/templates/:name{\\w[\\w.-]*\\.json}", (c) => comfy.request(`/templates/${c.req.param("name")}`));

  // The real answers tell of the owner's settings and custom nodes, so these are a new install's.
  const blank = { "/workflow_templates": {}, "/extensions": [], "/settings": {}, "/i18n": {}, "/global_subgraphs": {} };
  for (const [path, answer] of Object.entries(blank)) app.get(path, (c) => c.json(answer));

  app.get("/", (c) => c.text("ComfyUI's API is here, without its editor."));

  app.get("/models", async (c) =>
    c.json((await comfy.get("/models", FileNames)).filter((name) => name !== "custom_nodes")),
  );

  const listFolder = async (
    c: Context<WitnessEnv>,
    folder: string,
    show: (name: string) => unknown,
  ): Promise<Response> => {
    const all = folder === "custom_nodes" ? undefined : await filesInFolder(comfy, folder);
    if (!all) return c.body(null, 404);
    const names = filterModels(all, shownModels);
    c.var.note((evidence) => addNew(folder === "checkpoints" ? evidence.checkpoints : evidence.otherModels, names));
    return c.json(names.map(show));
  };
  app.get("/models/:folder{[a-z0-9_]+}", (c) => listFolder(c, c.req.param("folder"), String));
  app.get("/experiment/models/:folder{[a-z0-9_]+}", (c) =>
    listFolder(c, c.req.param("folder"), (name) => ({ name, pathIndex: 0 })),
  );

  // Not ComfyUI's: it lets a tool say why a class is not listed.
  app.get("/object_info/:name/refusal", async (c) => {
    const name = c.req.param("name");
    if (await runnableClass(name, classOf, allowNodes, jobs.taskNodes)) return c.body(null, 404);
    const { message, missing } = await refuseClass(name, classOf, allowNodes, jobs.taskNodes);
    return c.json({ message, exists: missing === undefined });
  });

  const classesShown = async (only: string | undefined): Promise<Iterable<[string, NodeClass]>> => {
    if (only === undefined) return readableClasses(allowedNames(allowNodes, jobs.taskNodes), classOf);
    const nodeClass = await runnableClass(only, classOf, allowNodes, jobs.taskNodes);
    return nodeClass ? [[only, nodeClass]] : [];
  };

  app.get("/object_info/:name?", async (c) => {
    const offered: Record<string, NodeClass> = {};
    for (const [name, described] of await classesShown(c.req.param("name"))) {
      const nodeClass = filterClass(described, shownModels);
      const fileInput = FILE_INPUTS.get(name);
      if (fileInput) {
        // The server's own list is of its owner's files.
        const options = { [`${fileInput === "file" ? "video" : fileInput}_upload`]: true };
        const required = { ...nodeClass.input.required, [fileInput]: [files.names("input"), options] };
        nodeClass.input = { ...nodeClass.input, required };
      }
      offered[name] = nodeClass;
      const checkpoints = choicesOf(nodeClass.input.required?.ckpt_name);
      if (checkpoints) c.var.note((evidence) => addNew(evidence.checkpoints, checkpoints));
    }
    return c.json(offered);
  });

  return app;
}

const Packs = z.looseObject({
  nodes: z.array(z.looseObject({ id: z.string(), name: z.string().nullish() })).nullable(),
});

/** The node registry: searches and one pack's details. */
export function registryRoutes({ registry, retries, redact }: WitnessState): Hono<WitnessEnv> {
  const app = new Hono<WitnessEnv>();

  /** The packs that were found, or the registry's refusal of a malformed search. */
  const ask = async (route: string, search: string): Promise<z.infer<typeof Packs> | Response> => {
    const response = await registry.request(route + search);
    if (response.status === 400) return response;
    if (!response.ok) throw new BadStatus("the node registry", route, response);
    return registry.parse(response, Packs);
  };

  app.on("GET", ["/nodes", "/nodes/search"], async (c) => {
    const { pathname, search } = new URL(c.req.url);
    const found = await retries.run(() => ask(pathname.replace(/^\/registry/, ""), search), c.req.raw.signal);
    if (found instanceof Response) return found;
    const query = cut(redact(c.req.query("search") ?? ""), 100);
    const packs = (found.nodes ?? []).map(({ id, name }) => ({ id: cut(id, 100), name: cut(name ?? id, 100) }));
    c.var.note(({ searches }) => {
      const earlier = searches.find((item) => item.query === query);
      if (earlier) addNew(earlier.packs, packs);
      else searches.push({ query, packs });
      searches.splice(0, searches.length - MAX_SEARCHES);
    });
    return c.json(found);
  });

  app.get("/nodes/:id{[\\w][\\w.-]*}", (c) =>
    retries.run(() => registry.request(`/nodes/${c.req.param("id")}`), c.req.raw.signal),
  );

  return app;
}
