import type { ApiGraph } from "../../comfy/client.ts";

/** Inputs that move no pixel. */
const UNSAID = ["filename_prefix", "upload", "choose file to upload"];

/** A message that states every value and link of a graph, whose nodes are in the order of `ids`. */
export function draftMessage(graph: ApiGraph, ids: string[]): string {
  const describe = (value: unknown): string => {
    const step = Array.isArray(value) ? ids.indexOf(String(value[0])) : -1;
    return step < 0 ? JSON.stringify(value) : `output ${(value as unknown[])[1]} of step ${step + 1}`;
  };
  const steps = ids.map((id, index) => {
    const { class_type = "", inputs = {} } = graph[id] ?? {};
    const said = Object.entries(inputs).filter(([name]) => !UNSAID.includes(name));
    return [`${index + 1}. ${class_type}`, ...said.map(([name, value]) => `   - ${name}: ${describe(value)}`)].join(
      "\n",
    );
  });
  return `Make this in ComfyUI, with exactly these settings. Texts are JSON strings, and outputs count from 0.\n\n${steps.join("\n")}\n`;
}
