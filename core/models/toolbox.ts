import type { ToolSpec } from "../record/schema.ts";
import { mendSchema } from "../tools/mend-schema.ts";

/** What every provider takes as a function's name. MCP also allows dots, and twice the length. */
const LEGAL = /^[A-Za-z_][\w-]{0,63}$/;
const MAX_LENGTH = 64;

/** A surface's tools as a provider gets them. Profiles, records and reports keep the server's own names. */
export interface Toolbox {
  wire: { type: "function"; function: ToolSpec }[];
  /** Also for a name that the model made up: a provider would refuse the history that holds it. */
  wireName(own: string): string;
  ownName(wire: string): string;
}

function legalised(name: string, taken: Set<string>): string {
  const stem = name.replace(/[^\w-]/g, "_").replace(/^(?![A-Za-z_])/, "_");
  for (let copy = 1; ; copy++) {
    const suffix = copy > 1 ? `_${copy}` : "";
    const candidate = stem.slice(0, MAX_LENGTH - suffix.length) + suffix;
    if (!taken.has(candidate)) return candidate;
  }
}

export function toolboxOf(tools: ToolSpec[]): Toolbox {
  const distinct = tools.filter((tool, index) => tools.findIndex(({ name }) => name === tool.name) === index);
  const taken = new Set(distinct.map(({ name }) => name));
  const renamed = new Map<string, string>();
  const wireName = (own: string): string => (LEGAL.test(own) ? own : (renamed.get(own) ?? legalised(own, taken)));
  for (const { name } of distinct) {
    renamed.set(name, wireName(name));
    taken.add(wireName(name));
  }
  const owners = new Map([...renamed].map(([own, wire]) => [wire, own]));
  return {
    wire: distinct.map((tool) => ({
      type: "function",
      function: { ...tool, name: wireName(tool.name), parameters: mendSchema(tool.parameters) },
    })),
    wireName,
    ownName: (wire) => owners.get(wire) ?? wire,
  };
}
