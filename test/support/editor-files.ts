// Workflows as ComfyUI's editor saves them, written with links by name.

/** `links` gives each input its source as "id.slot", or as "in.slot" for an input of the subgraph, then its type. */
export function editorNode(id, type, values = [], links = {}, more = {}) {
  return { id, type, mode: 0, widgets_values: values, links, ...more };
}

function wire(nodes) {
  const links = [];
  const connect = (source, target_id, target_slot) => {
    const [origin, slot] = source.split(" ")[0].split(".");
    const origin_id = origin === "in" ? -10 : Number(origin);
    return links.push({ id: links.length + 1, origin_id, origin_slot: Number(slot), target_id, target_slot });
  };
  const wired = nodes.map(({ links: sources, ...node }) => ({
    ...node,
    inputs: Object.entries(sources).map(([name, source], slot) => ({
      name,
      type: source.split(" ")[1] ?? "*",
      link: connect(source, node.id, slot),
    })),
  }));
  return { nodes: wired, links, connect };
}

/** `inputs` are names, and `outputs` are sources. */
export function subgraph(id, inputs, nodes, outputs = []) {
  const { connect, ...graph } = wire(nodes);
  const leaving = (slot) => graph.links.filter((link) => link.origin_id === -10 && link.origin_slot === slot);
  return {
    id,
    name: id,
    ...graph,
    inputs: inputs.map((name, slot) => ({ name, type: "*", linkIds: leaving(slot).map((link) => link.id) })),
    outputs: outputs.map((source, slot) => ({ name: `out${slot}`, linkIds: [connect(source, -20, slot)] })),
  };
}

export function editorWorkflow(nodes, subgraphs = []) {
  const graph = wire(nodes);
  return { version: 0.4, nodes: graph.nodes, links: graph.links.map(Object.values), definitions: { subgraphs } };
}

/** Text to image, for the sandbox. */
export function editorBoat(...more) {
  return editorWorkflow([
    editorNode(1, "CheckpointLoaderSimple", ["sandbox.safetensors"]),
    editorNode(2, "CLIPTextEncode", ["a boat"], { clip: "1.1" }, { title: "Subject" }),
    editorNode(3, "CLIPTextEncode", [""], { clip: "1.1" }),
    editorNode(4, "EmptyLatentImage", [64, 64, 1]),
    editorNode(5, "KSampler", [1, "randomize", 2, 8, "euler", "normal", 1], {
      model: "1.0",
      positive: "2.0",
      negative: "3.0",
      latent_image: "4.0",
    }),
    editorNode(6, "VAEDecode", [], { samples: "5.0", vae: "1.2" }),
    editorNode(7, "SaveImage", ["boat"], { images: "6.0" }),
    ...more,
  ]);
}
