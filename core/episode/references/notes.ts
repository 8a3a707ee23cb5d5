import { type ClassLookup, readableClasses } from "../../comfy/classes.ts";
import type { NodeClass } from "../../comfy/client.ts";
import { findDefault } from "../../comfy/editor/widgets.ts";
import { slotsOf } from "../../comfy/inputs.ts";
import { PREVIEWERS, SAVERS } from "../../comfy/media-nodes.ts";
import { readMetadata } from "../../comfy/metadata.ts";
import { workflowsInTexts } from "../../comfy/nodes/admission.ts";
import type { Graph } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { asGraph } from "../../tasks/changes/edits.ts";
import { nodeAt, resolve, type Value } from "../../tasks/graph/graph.ts";
import type { TaskSpec } from "../../tasks/task-spec.ts";
import { findFreeInput, listSettings, listUpstream, type Setting } from "./free-inputs.ts";
import { mentionsChange, mentionsValue, reduceToWords } from "./mentions.ts";

// What `suite check` tells a task's author of things that they may not expect.

const MAX_VALUE = 60;

function isDefault({ node, name, value }: Setting, nodeClass: NodeClass | undefined): boolean {
  const slot = nodeClass && slotsOf(nodeClass, node.inputs).find((one) => one.name === name);
  return slot !== undefined && value === (findDefault(slot) ?? "");
}

/** The settings that go into what a reference saves. */
function listCountedSettings(graph: Graph, classes: Map<string, NodeClass>): Setting[] {
  const savers = Object.entries(graph)
    .filter(([, { class_type }]) => SAVERS.includes(class_type) || classes.get(class_type)?.output_node)
    .filter(([, { class_type }]) => !PREVIEWERS.includes(class_type))
    .map(([id]) => id);
  return listSettings(graph, listUpstream(graph, savers)).filter(({ name }) => name !== "filename_prefix");
}

function isGiven(words: string, { name, value }: Setting): boolean {
  if (typeof value === "boolean") return reduceToWords(words).includes(reduceToWords(name));
  return mentionsValue(words, value as Value);
}

/** Whether the message tells how to get a setting's value from the one in the same place of another graph. */
function isDerived(message: string, from: Graph, { id, name, value }: Setting): boolean {
  return mentionsChange(message, resolve(from, nodeAt(from, id)?.inputs[name]), value);
}

function describeSetting({ id, name, node, value }: Setting): string {
  return `${id}.${name} (${node.class_type}) is ${cut(JSON.stringify(value), MAX_VALUE)}`;
}

/** For each turn, the values that a model must guess: not free, no default, and in no message or file so far. */
async function listUnstated(
  { turns, texts = {}, pictures = {}, free = [] }: TaskSpec,
  classOf: ClassLookup,
): Promise<string[]> {
  const metadata = Object.values(pictures).flatMap((source) =>
    "bytes" in source ? [...readMetadata(Buffer.from(source.bytes))] : [],
  );
  // A task that gives one picture need not name it.
  const onlyPicture = Object.keys(pictures).length === 1 ? Object.keys(pictures) : [];
  const said = [...Object.values(texts), ...metadata, ...onlyPicture];
  const earlier = workflowsInTexts(texts).map(asGraph);
  const derived = new Set<Setting["value"]>();
  const told = new Set<string>();
  const notes: string[] = [];
  for (const [turn, { message, reference = {} }] of turns.entries()) {
    said.push(message);
    const [graph, words] = [asGraph(reference), said.join("\n")];
    const classes = await readableClasses([...new Set(Object.values(graph).map((node) => node.class_type))], classOf);
    const settings = listCountedSettings(graph, classes);
    for (const setting of settings)
      if (earlier.some((from) => isDerived(message, from, setting))) derived.add(setting.value);
    earlier.push(graph);
    const unstated = settings
      .filter((setting) => setting.value !== undefined && !findFreeInput(graph, setting, free))
      .filter((setting) => !isDefault(setting, classes.get(setting.node.class_type)))
      .filter((setting) => !isGiven(words, setting) && !derived.has(setting.value))
      .map(describeSetting)
      .filter((text) => !told.has(text));
    for (const text of unstated) told.add(text);
    const whose = turns.length > 1 ? `turn ${turn + 1}'s reference` : "the reference";
    if (unstated.length > 0)
      notes.push(
        `no message or file gives these values of ${whose}, and they are no defaults: ${unstated.join("; ")}. State them, or name them under "free" in task.json`,
      );
  }
  return notes;
}

export async function listNotes(spec: TaskSpec, classOf: ClassLookup): Promise<string[]> {
  const { pictures = {}, free = [] } = spec;
  const stripped = Object.entries(pictures).filter(([, source]) => "bytes" in source && source.lostMetadata);
  return [
    ...stripped.map(
      ([name]) =>
        `files/${name} has metadata, which may hold a workflow, so models get it without. To keep it, put "keepMetadata": true in task.json`,
    ),
    ...(free.length > 0 ? [`the model may choose: ${[...new Set(free)].join(", ")}`] : []),
    ...(await listUnstated(spec, classOf)),
  ];
}
