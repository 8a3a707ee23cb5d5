import type { Graph } from "../../record/schema.ts";

// A check asks the same of a graph for each of its images, samplers and pairs. The witness changes a graph while it
// reads it, so answers are kept only for a copy whose maker has promised that it will stay as it is.

type Answers = Map<unknown, unknown>;
const memories = new WeakMap<Graph, Map<unknown, Answers>>();

/** A copy of which every reading is made once. Its nodes must not change while it is in use. */
export function remembered(graph: Graph): Graph {
  const copy = { ...graph };
  memories.set(copy, new Map());
  return copy;
}

/** `read`, made once for each key of a remembered graph. */
export function perGraph<K, V>(read: (graph: Graph, key: K) => V): (graph: Graph, key: K) => V {
  return (graph, key) => {
    const memory = memories.get(graph);
    if (!memory) return read(graph, key);
    let answers = memory.get(read);
    if (!answers) {
      answers = new Map();
      memory.set(read, answers);
    }
    if (!answers.has(key)) answers.set(key, read(graph, key));
    return answers.get(key) as V;
  };
}
