import type { Attempt, Graph, GraphNode, Input, Job, Link } from "../../core/record/schema.ts";
import { runOf, times } from "./records.ts";

// Graphs that are as much work to read as their bytes allow.

const NODES = 64;

function node(class_type: string, inputs: Record<string, Input>, outputs: string[] = []): GraphNode {
  return { class_type, inputs, outputs };
}

function link(id: number, slot = 0): Link {
  return [String(id), slot];
}

function graphOf(nodes: GraphNode[]): Graph {
  return Object.fromEntries(nodes.entries());
}

/** Node 0 saves what a chain of samplers paints. Node 1 has the prompt, and the last node is a loader. */
export function samplerChain(prompt: string): Graph {
  const sampler = (id: number): GraphNode =>
    node("K", {
      latent_image: link(id + 1),
      positive: link(1),
      steps: 1,
      denoise: 0.5,
      ...(id % 2 && { images: link(id) }),
    });
  const text = node("T", { text: prompt, clip: link(1), images: link(2) }, ["CLIP"]);
  return graphOf([node("S", { images: link(2) }), text, ...times(NODES - 3, (id) => sampler(id + 2)), node("L", {})]);
}

/** Every node mixes the pixels of as many others as fit, by all their slots. */
export function mesh(prompt: string): Graph {
  const mixer = (id: number): GraphNode => {
    const inputs = times(3, (input) => [`i${input}`, link(3 + ((id * 7 + input * 11) % (NODES - 3)), input % 2)]);
    return node("M", { ...Object.fromEntries(inputs), images: link(2) }, ["IMAGE", "IMAGE"]);
  };
  const sampler = node("K", { latent_image: link(3), positive: link(1), steps: 1, denoise: 0.5 });
  const text = node("T", { text: prompt, clip: link(1) }, ["CLIP"]);
  return graphOf([node("S", { images: link(2) }), text, sampler, ...times(NODES - 3, mixer)]);
}

/** Texts that double at each node up to `length`, and many inputs that link to the longest. */
export function doubling(prompt: string, length: number): Graph {
  const LEVELS = 6;
  const join = (id: number): GraphNode =>
    node("StringConcatenate", { string_a: link(id + 1), delimiter: "", string_b: link(id + 1) });
  const readers = times(400, (input) => [`t${input}`, link(3 + (input % 2))]);
  return graphOf([
    node("S", { images: link(2) }),
    node("T", { ...Object.fromEntries(readers), clip: link(1), last: prompt }, ["CLIP"]),
    node("K", { latent_image: link(99), positive: link(1), steps: 1 }),
    node("PrimitiveString", { value: link(4) }),
    ...times(LEVELS, (level) => join(4 + level)),
    node("PrimitiveString", { value: runOf("界 ", length / 2 ** LEVELS) }),
  ]);
}

/** The words that a render must have, for both of an attempt's prompts. */
export function promptsOf({ task: { params } }: Attempt): string {
  return [params.subject, params.restyle].join(" ");
}

/** Gives an attempt `count` finished jobs, each of which saves the most images, half of them of the size asked. */
export function fillWithJobs(attempt: Attempt, count: number, graph: Graph): void {
  const [first] = attempt.evidence.jobs;
  if (!first) return;
  const { width, height } = attempt.task.params;
  const ids = Object.keys(graph);
  const images = times(64, (index) => ({
    ...(index % 2 ? { width: 1024, height: 1024 } : { width: Number(width), height: Number(height) }),
    pixels: "p",
    node: ids[index % ids.length] ?? "",
    filename: `${index}.png`,
    type: "output",
  }));
  const loaded = { [NODES - 1]: { width: 1, height: 1, pixels: "p" } };
  const job = (index: number): Job => ({ ...first, id: index ? `job-${index}` : first.id, graph, images, loaded });
  attempt.evidence.jobs = times(count, job);
}
