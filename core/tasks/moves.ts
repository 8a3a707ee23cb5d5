import { isObject, tryJson } from "../record/json.ts";

// The steps that reference solutions share. They use only what the built-in router and comfyui-mcp have in common.

export interface Move {
  tool: string;
  args: Record<string, unknown>;
}

/** A scripted solution: it yields tool calls, is given each result's text, and returns a value. */
export type Script<T = string> = Generator<Move, T, string>;

export type Workflow = Record<string, { class_type: string; inputs: Record<string, unknown> }>;

export function* call(tool: string, action: string, args: Record<string, unknown> = {}): Script {
  return yield { tool, args: { action, ...args } };
}

/** The first capture of `pattern` in a tool's result. */
export function extract(text: string, pattern: RegExp): string {
  const found = text.match(pattern)?.[1];
  if (found === undefined) throw new Error(`expected ${pattern} in a tool's result, and got: ${text.slice(0, 500)}`);
  return found;
}

export function field(text: string, key: string): string {
  return extract(text, new RegExp(`"${key}":\\s*"?([^",}\\n]+)`));
}

/** Sees the job that a tool's `result` names finish, and gives its id. */
export function* awaitJob(result: string): Script {
  const id = field(result, "prompt_id");
  const hasWaited = result.includes('"status":"success"');
  if (!hasWaited) yield* call("queue", "status", { prompt_id: id });
  return id;
}

export function* submit(tool: string, action: string, args: Record<string, unknown>): Script {
  return yield* awaitJob(yield* call(tool, action, args));
}

export function render(params: { subject: string } & Record<string, unknown>): Script {
  const { subject, ...rest } = params;
  return submit("generate_image", "image", { prompt: subject, ...rest });
}

export function enqueue(workflow: Workflow): Script {
  return submit("enqueue_workflow", "enqueue", { workflow });
}

export function* assetOf(job: string): Script<{ asset_id: string; filename: string }> {
  const text = yield* call("get_image", "list_assets");
  const listed = tryJson(text);
  const assets = isObject(listed) && Array.isArray(listed.assets) ? listed.assets : [];
  const asset = assets.find((item) => isObject(item) && item.prompt_id === job);
  if (!asset) throw new Error(`the asset list lacks job ${job}: ${text.slice(0, 500)}`);
  return asset;
}

export function* template(name: string, params: Record<string, unknown>): Script<Workflow> {
  return JSON.parse(extract(yield* call("create_workflow", "create", { template: name, params }), /(\{[\s\S]*\})/));
}
