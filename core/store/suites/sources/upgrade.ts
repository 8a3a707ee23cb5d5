import type { NodeClass } from "../../../comfy/client.ts";
import type { Conversion } from "../../../comfy/editor/convert.ts";
import { findDefault, isWidget } from "../../../comfy/editor/widgets.ts";
import { type InputSlot, slotsOf } from "../../../comfy/inputs.ts";
import { isObject } from "../../../record/json.ts";
import { findSuccessor, lookUpClasses, type Server } from "./server.ts";

/** What was done to a node: its id, and the rest of a sentence that starts with its name. */
type Change = [id: string, what: string];

/** Puts in the classes that the server names as the successors of those that it lacks. */
async function replaceRetiredClasses({ graph, faults }: Conversion, server: Server): Promise<Change[]> {
  const known = await lookUpClasses(graph, server);
  // Without its class, a node that the editor saved has no values to carry over.
  const lacking = Object.entries(graph).filter(([id, node]) => !known.has(node.class_type) && !faults.has(id));
  const changes: Change[] = [];
  for (const [id, { class_type, inputs }] of lacking) {
    const found = await findSuccessor(class_type, server);
    if (!found) continue;
    const mapped = found.input_mapping?.map(({ new_id, old_id, set_value }) => [
      new_id,
      old_id ? inputs[old_id] : set_value,
    ]);
    graph[id] = { class_type: found.new_node_id, inputs: mapped ? Object.fromEntries(mapped) : inputs };
    changes.push([id, `is what the server has in place of "${class_type}"`]);
  }
  return changes;
}

/** Whether the server refuses a node without this input. It takes one without a choice that only another choice brings. */
export function isEnforced({ required, onlyWith, options }: InputSlot): boolean {
  const bringsInputs = Array.isArray(options.options) && options.options.some(isObject);
  return required && !(onlyWith && bringsInputs);
}

/** Gives a node the defaults of the required widgets that its class has gained. Returns their names. */
function fillNewWidgets(inputs: Record<string, unknown>, nodeClass: NodeClass): string[] {
  const filled = slotsOf(nodeClass, inputs).filter(
    (slot) => isEnforced(slot) && isWidget(slot) && inputs[slot.name] === undefined && findDefault(slot) !== undefined,
  );
  for (const slot of filled) inputs[slot.name] = findDefault(slot);
  // A choice may have brought more widgets.
  return filled.length === 0 ? [] : [...filled.map(({ name }) => name), ...fillNewWidgets(inputs, nodeClass)];
}

/** Changes a graph from an older ComfyUI, in place, so that it runs on this one as it would in the editor. */
export async function upgradeGraph(conversion: Conversion, server: Server): Promise<Change[]> {
  const changes = await replaceRetiredClasses(conversion, server);
  const classes = await lookUpClasses(conversion.graph, server);
  for (const [id, { class_type, inputs }] of Object.entries(conversion.graph)) {
    const nodeClass = classes.get(class_type);
    const filled = nodeClass ? fillNewWidgets(inputs, nodeClass) : [];
    if (filled.length > 0) changes.push([id, `has the default for ${filled.join(" and ")}, which the file lacks`]);
  }
  return changes;
}
