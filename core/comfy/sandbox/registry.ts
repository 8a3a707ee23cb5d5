import { Hono } from "hono";

/** Made-up packs: two or more for every query that a task can draw. */
const PACKS = [
  ["Pose Prep", "Pose and depth preprocessors for controlnet models"],
  ["Edge Guide", "Line art, mask and controlnet hints"],
  ["Tile Giant", "Tiled upscale for large images"],
  ["Frame Weaver", "Load, upscale and join video frames"],
  ["Clip Mixer", "Cut video and audio clips"],
  ["Patch Kit", "Crop, inpaint and stitch with a mask"],
  ["Style Stack", "Stack and merge lora files"],
  ["Wave Bench", "Analyse audio and train a lora on it"],
  ["Far Field", "Estimate depth and inpaint backgrounds"],
].map(([title = "", description = ""], index) => ({
  id: `sandbox-${title.toLowerCase().replace(" ", "-")}`,
  name: `Sandbox ${title}`,
  description,
  author: "sandbox",
  downloads: 9_000 - index * 1_000,
  latest_version: { version: "1.0.0" },
}));

/** A stand-in for the Comfy Registry's search. */
export function sandboxRegistry(): Hono {
  const app = new Hono();
  app.on("GET", ["/nodes", "/nodes/search"], (c) => {
    const words = (c.req.query("search") ?? "").toLowerCase().split(/\s+/);
    const found = PACKS.filter((pack) =>
      words.some((word) => `${pack.id} ${pack.description}`.toLowerCase().includes(word)),
    );
    const limit = Number(c.req.query("limit")) || 10;
    const page = Number(c.req.query("page")) || 1;
    const nodes = found.slice((page - 1) * limit, page * limit);
    return c.json({ nodes, limit, page, total: found.length, totalPages: Math.ceil(found.length / limit) });
  });
  app.get("/nodes/:id", (c) => {
    const pack = PACKS.find(({ id }) => id === c.req.param("id"));
    return pack ? c.json(pack) : c.json({ message: "No such pack" }, 404);
  });
  return app;
}
