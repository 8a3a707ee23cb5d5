import { z } from "zod";
import type { ClassLookup } from "../../comfy/classes.ts";
import { isObject, tryJson } from "../../record/json.ts";
import type { Args } from "../surface.ts";
import { type Action, action, choicesText, fitList, type Tool, type ToolContext, ToolFailure } from "./action.ts";
import { Drafts, type Nodes } from "./drafts.ts";
import { Editor, SET_EXAMPLE } from "./editor.ts";
import { offeredClass } from "./nodes.ts";
import { enqueue } from "./render.ts";

// The three texts that follow are tool text: a change to them starts a new cohort.

export const EDIT_SUMMARY = "Change an attached or earlier workflow, and run it. Send only the changes.";
export const WORKFLOW_HELP =
  "The attached file's name, or a job's prompt_id. Default: your last workflow, else the attached one.";
export const EDITS_HELP =
  `Set an input: ${SET_EXAMPLE}. ID is a node's id or title. A link's value is ["ID", OUTPUT_INDEX]. ` +
  'Add a node: {"node": "NEW_ID", "class_type": CLASS, "inputs": {...}}. Remove one: {"node": "ID", "remove": true}.';

const MAX_EDITS = 2_000;
const MAX_DEAD_LINK_CHARS = 2_000;

/** Takes the list as JSON text, one edit with no list, an object of edits by node, and one edit's fields as arguments. */
function mendArguments({ workflow, edits: sent, ...rest }: Args): Args {
  const base = typeof workflow === "string" ? workflow.trim() || undefined : workflow;
  if (sent === undefined && "node" in rest) return { workflow: base, edits: [rest] };
  const edits = typeof sent === "string" ? (tryJson(sent.trim() || "[]") ?? sent) : sent;
  if (!isObject(edits)) return { ...rest, workflow: base, edits };
  const byNode = Object.entries(edits).flatMap(([node, edit]) => (isObject(edit) ? [{ node, ...edit }] : []));
  return { ...rest, workflow: base, edits: byNode.length === Object.keys(edits).length ? byNode : [edits] };
}

/** The server says of such a link only `'99'`, and names one for each node. */
function listDeadLinks(nodes: Nodes): string[] {
  return [...nodes].flatMap(([id, { inputs }]) =>
    Object.entries(inputs).flatMap(([name, link]) =>
      Array.isArray(link) && !nodes.has(link[0]) ? [`node ${id}: ${name} links to ${link[0]}, which is no node.`] : [],
    ),
  );
}

/** Gives the problems of the edits that could not be applied. All others are. */
async function applyEdits(nodes: Nodes, edits: unknown[], { comfy }: ToolContext): Promise<string[]> {
  const classes = new Map<string, ReturnType<ClassLookup>>();
  const editor = new Editor(nodes, (name) => {
    if (!classes.has(name)) classes.set(name, offeredClass(name, comfy));
    return classes.get(name) as ReturnType<ClassLookup>;
  });
  const problems: string[] = [];
  for (const [index, edit] of edits.entries()) {
    await editor.apply(typeof edit === "string" ? tryJson(edit) : edit).catch((error) => {
      if (!(error instanceof ToolFailure)) throw error;
      problems.push(`Edit ${index + 1}: ${error.message}`);
    });
  }
  return problems;
}

async function editAndRun(workflow: unknown, edits: unknown[], context: ToolContext): Promise<Args> {
  const { comfy, drafts = new Drafts() } = context;
  const earlier = drafts.latest;
  // Some models paste the whole workflow in place of its name.
  const pasted = drafts.keep(typeof workflow === "string" ? tryJson(workflow) : workflow);
  const opened = await drafts.open(pasted ?? (typeof workflow === "string" ? workflow : undefined), comfy);
  if (Array.isArray(opened)) {
    const problem = workflow ? "No workflow has that name." : "Say which workflow to edit.";
    const none = "There is none yet: generate an image or run a whole workflow first.";
    throw new ToolFailure(`${problem} ${choicesText("workflow values", opened, none)}`);
  }
  const { name, nodes } = opened;
  const problems = await applyEdits(nodes, edits, context);
  const graph = Object.fromEntries(nodes);
  const draft = drafts.keep(graph) ?? name;
  const note =
    earlier && drafts.isAttached(name)
      ? `This call started again from ${name}, with only its own edits. Your earlier work is workflow "${earlier}".`
      : undefined;
  const fail = (lines: string[], next: string, advice?: ToolFailure["advice"]): ToolFailure => {
    const resume = `Call again with workflow "${draft}" and only ${next}.`;
    return new ToolFailure([...lines, note, resume].filter(Boolean).join("\n"), advice);
  };
  if (problems.length > 0) {
    const kept = problems.length < edits.length ? " The other edits are kept." : "";
    throw fail([`Nothing was run.${kept}`, ...fitList(problems)], "these edits, corrected");
  }
  try {
    const job = await enqueue(graph, context);
    drafts.noteJob(job.prompt_id, graph);
    return { ...job, edited: name, note };
  } catch (error) {
    if (!(error instanceof ToolFailure)) throw error;
    const deadLinks = fitList(listDeadLinks(nodes), MAX_DEAD_LINK_CHARS);
    throw fail([error.message, ...deadLinks, "Your edits are kept."], "the further edits", error.advice);
  }
}

export const editWorkflow: Action = {
  ...action(
    "Queues the changed workflow and gives its prompt_id.",
    {
      workflow: z
        .union([z.string(), z.looseObject({})])
        .optional()
        .describe(WORKFLOW_HELP),
      edits: z
        .array(z.unknown(), `must be a list, such as [${SET_EXAMPLE}], or [] to run the workflow as it is`)
        .max(MAX_EDITS)
        .describe(EDITS_HELP),
    },
    ({ workflow, edits }, context) => editAndRun(workflow, edits, context),
  ),
  mend: mendArguments,
};

export const edit_workflow: Tool = { summary: EDIT_SUMMARY, actions: { edit: editWorkflow } };
