import { awaitJob, call, enqueue, render, type Script, template, type Workflow } from "../../moves.ts";
import { KIT } from "../workshop/kit.ts";
import { RENDER_SIDE, type Sheet } from "./sheet.ts";
import { type Assignment, FILE_NAME } from "./tracks.ts";

// Models are trained on these conversations, so the oracle works as a careful one would.

/** Classes that the example graph does not show, and whose inputs nobody can guess. */
const LOOKED_UP = ["ImageStitch", "ImageCrop", "ImageFlip", "ImageRotate", "ImageInvert", "EmptyImage"];

function* buildAnew({ house, renders }: Sheet, reference: Workflow): Script {
  const [first, second] = renders;
  if (first && !second) {
    const { negative, ...sampling } = house;
    const [subject, size] = [first.prompt, { width: RENDER_SIDE, height: RENDER_SIDE }];
    const named = { negative_prompt: negative, checkpoint: KIT.checkpoint, seed: first.seed };
    return yield* render({ subject, ...named, ...size, ...sampling });
  }
  yield* template("txt2img", {});
  const used = Object.values(reference).map(({ class_type }) => class_type);
  for (const node_type of LOOKED_UP.filter((name) => used.includes(name)))
    yield* call("create_workflow", "node_info", { node_type });
  return yield* enqueue(reference);
}

/** Gives the id of the right job. With `runsFirst`, it begins by seeing what the server makes of the attached file. */
export function* solveAssignment({ sheet, inherited, reference }: Assignment, runsFirst: boolean): Script {
  if (sheet) return yield* buildAnew(sheet, reference);
  const refusal = runsFirst ? yield* call("edit_workflow", "edit", { workflow: FILE_NAME, edits: [] }) : "";
  const workflow = refusal.match(/draft-\d+/)?.[0] ?? FILE_NAME;
  const edits = inherited?.edits.map(({ node, input, value }) => {
    const { _meta } = reference[node] as { _meta?: { title: string } };
    return { node: _meta?.title ?? node, input, value };
  });
  const result = yield* call("edit_workflow", "edit", { workflow, edits });
  // Only the built-in tools can edit.
  return yield* result.includes('"prompt_id"') ? awaitJob(result) : enqueue(reference);
}
