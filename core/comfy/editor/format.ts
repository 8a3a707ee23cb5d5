import { z } from "zod";

// What ComfyUI's editor saves, in versions 0.4 and 1 of its format, less all that is only drawn.

/** A workflow that cannot be converted. The message is a clause, such as "node 3 (KSampler) feeds itself". */
export class ConversionError extends Error {
  /** What to do, where the editor could not export the workflow either. */
  readonly cure?: string;

  constructor(message: string, cure?: string) {
    super(message);
    this.cure = cure;
  }
}

const Id = z.union([z.number(), z.string().regex(/^(?!__proto__$)/)]).transform(String);
const SlotNumber = z.union([z.number(), z.string().regex(/^\d+$/).transform(Number)]);
const SlotType = z.string().catch("*");
const listOf = <T>(item: z.ZodType<T>) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const EditorInput = z.object({ name: z.string(), type: SlotType, link: Id.nullish(), widget: z.unknown().optional() });
export type EditorInput = z.infer<typeof EditorInput>;

/** The id of a node inside a subgraph, or "-1" for the subgraph's own input, and the name of its widget. */
const WidgetAddress = z.tuple([Id, z.string()], z.unknown());

const EditorNode = z.object({
  id: Id,
  type: z.string(),
  title: z.string().optional().catch(undefined),
  mode: z.number().default(0),
  inputs: listOf(EditorInput),
  outputs: listOf(z.object({ type: SlotType })),
  widgets_values: z.union([z.array(z.unknown()), z.record(z.string(), z.unknown())]).nullish(),
  widgets_values_named: z.record(z.string(), z.unknown()).nullish(),
  properties: z
    .object({
      proxyWidgets: listOf(WidgetAddress),
      proxyWidgetErrorQuarantine: listOf(z.object({ originalEntry: WidgetAddress, hostValue: z.unknown().optional() })),
    })
    .nullish(),
});
export type EditorNode = z.infer<typeof EditorNode>;

const LINK_FIELDS = ["id", "origin_id", "origin_slot", "target_id", "target_slot"];
const EditorLink = z.preprocess(
  (link) => (Array.isArray(link) ? Object.fromEntries(LINK_FIELDS.map((field, index) => [field, link[index]])) : link),
  z.object({ id: Id, origin_id: Id, origin_slot: SlotNumber, target_id: Id, target_slot: SlotNumber }),
);
export type EditorLink = z.infer<typeof EditorLink>;

const EditorGraph = z.object({
  nodes: z.array(EditorNode),
  // Editors leave broken links behind. One matters only if an input names it, and is refused then.
  links: listOf(EditorLink.nullable().catch(null)).transform(
    (links) => new Map(links.flatMap((link) => (link ? [[link.id, link] as const] : []))),
  ),
});
export type EditorGraph = z.infer<typeof EditorGraph>;

const Port = z.object({ name: z.string(), type: SlotType, linkIds: listOf(Id) });
const Subgraph = EditorGraph.extend({
  id: z.string(),
  name: z.string().default(""),
  inputs: listOf(Port),
  outputs: listOf(Port),
});
export type Subgraph = z.infer<typeof Subgraph>;

export const EditorWorkflow = EditorGraph.extend({
  last_node_id: z.number().catch(0),
  definitions: z.object({ subgraphs: listOf(Subgraph) }).nullish(),
});
export type EditorWorkflow = z.infer<typeof EditorWorkflow>;

export const MUTED = 2;
export const BYPASSED = 4;
/** Where a link starts that comes from one of its subgraph's inputs. */
export const SUBGRAPH_INPUTS = "-10";

export function isActive({ mode }: EditorNode): boolean {
  return mode !== MUTED && mode !== BYPASSED;
}

export function listSavedValues({ widgets_values }: EditorNode): unknown[] {
  return Array.isArray(widgets_values) ? widgets_values : [];
}
