import { kitFiles } from "../../comfy/kit.ts";
import type { Services } from "../../comfy/witness/witness.ts";
import { graphsOf, type TaskSpec } from "../../tasks/task-spec.ts";
import { modelsIn } from "./stock.ts";

/** What to tell somebody whose server lacks files of the kit that `specs` use. Undefined if it lacks none. */
export async function kitAdvice(services: Services, specs: TaskSpec[]): Promise<string | undefined> {
  const nodes = specs.flatMap(graphsOf).flatMap((graph) => Object.values(graph));
  const values = new Set(nodes.flatMap(({ inputs }) => Object.values(inputs)));
  const missing: string[] = [];
  for (const { path } of kitFiles()) {
    const [folder = "", name = ""] = path.split("/");
    if (values.has(name) && !(await modelsIn(services, folder)).includes(name)) missing.push(path);
  }
  if (missing.length === 0) return undefined;
  return (
    `ComfyUI lacks the kit (${missing.join(", ")}). On its machine, run \`comfy-arena kit MODELS_DIR\` with ` +
    "its models folder: that takes seconds, and downloads nothing"
  );
}
