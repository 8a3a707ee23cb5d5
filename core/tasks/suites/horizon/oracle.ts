import { call, enqueue, field, type Script, type Workflow } from "../../moves.ts";
import { type Assignment, FILE_NAME } from "./tracks.ts";

// Models are trained on these conversations, so the oracle works as a careful one would.

/** Classes whose inputs nobody can guess. */
const LOOKED_UP = ["ImageStitch", "ImageCrop", "ImageFlip", "ImageRotate", "EmptyImage"];

function* lookUp(classes: string[]): Script<void> {
  for (const node_type of new Set(classes)) yield* call("create_workflow", "node_info", { node_type });
}

function* buildAnew(reference: Workflow): Script {
  yield* call("list_local_models", "list", { model_type: "checkpoints" });
  const used = Object.values(reference).map(({ class_type }) => class_type);
  yield* lookUp(LOOKED_UP.filter((name) => used.includes(name)));
  return yield* enqueue(reference);
}

/** Gives the id of the right job. With `runsFirst`, it begins by seeing what the server makes of the attached file. */
export function* solveAssignment({ inherited, reference }: Assignment, runsFirst: boolean): Script {
  if (!inherited) return yield* buildAnew(reference);
  if (runsFirst) yield* call("edit_workflow", "edit", { workflow: FILE_NAME, edits: [] });
  const edits = inherited.edits.map(({ node, input, value }) => {
    const { _meta } = reference[node] as { _meta?: { title: string } };
    return { node: _meta?.title ?? node, input, value };
  });
  const result = yield* call("edit_workflow", "edit", { workflow: FILE_NAME, edits });
  // Only the built-in tools can edit.
  if (!result.includes('"prompt_id"')) return yield* enqueue(reference);
  const prompt_id = field(result, "prompt_id");
  if (!result.includes('"status":"success"')) yield* call("queue", "status", { prompt_id });
  return prompt_id;
}
