import { z } from "zod";
import type { Client } from "../../comfy/client.ts";

export interface ToolContext {
  comfy: Client;
  registry: Client;
  checkpoint: string;
}

/** The tool could not do what was asked. The model is told why. */
export class ToolFailure extends Error {}

export interface Action {
  help: string;
  args: z.ZodObject;
  run(args: Record<string, unknown>, context: ToolContext): Promise<Record<string, unknown>>;
}

export interface Tool {
  summary: string;
  actions: Record<string, Action>;
}

export function action<Shape extends z.ZodRawShape>(
  help: string,
  shape: Shape,
  run: (args: z.output<z.ZodObject<Shape>>, context: ToolContext) => Promise<Record<string, unknown>>,
): Action {
  return { help, args: z.object(shape), run: run as Action["run"] };
}

/** Models often quote their numbers, and ComfyUI takes that too. */
export const number = z.coerce.number();
