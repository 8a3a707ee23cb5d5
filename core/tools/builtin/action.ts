import { z } from "zod";
import { type Client, createClient } from "../../comfy/client.ts";
import { cut } from "../../record/text.ts";
import { endpointOf } from "../../system/endpoint.ts";
import { Outage } from "../../system/errors.ts";
import type { Args, ToolEnvironment } from "../surface.ts";
import { Drafts } from "./drafts.ts";

export interface ToolContext extends ToolEnvironment {
  comfy: Client;
  registry: Client;
  /** Only where edit_workflow is offered. */
  drafts?: Drafts;
}

export function createToolContext(environment: ToolEnvironment, editing = false): ToolContext {
  return {
    ...environment,
    comfy: createClient(endpointOf(environment.url)),
    // The witness bounds the wait, in which it may ask the registry several times.
    registry: createClient(endpointOf(environment.registryUrl), { service: "The registry", timeoutMs: null }),
    drafts: editing ? new Drafts(environment.texts) : undefined,
  };
}

/** How to put a failure right. The router says where to look, and a direct function what would have been valid. */
interface Advice {
  hint?: string;
  valid?(): Promise<string>;
}

/** The tool could not do what was asked. The model is told why. */
export class ToolFailure extends Error {
  readonly advice: Advice;

  constructor(message: string, advice: Advice = {}) {
    super(message);
    this.advice = advice;
  }
}

/** Whether an error is a result for the model. The witness knows a real outage for what it is, and ends the attempt. */
export function isFailedCall(error: unknown): error is Error {
  // A model may send half a character, which no URL can hold, or an object with a key "toString", which has no text.
  const isUnreadable = error instanceof URIError || (error instanceof TypeError && /to primitive/.test(error.message));
  return error instanceof ToolFailure || error instanceof Outage || isUnreadable;
}

const MAX_CHOICES = 30;

/** Lists valid values, or says `otherwise` if there are none. */
export function choicesText(what: string, values: string[], otherwise = "There are none."): string {
  const distinct = [...new Set(values)];
  if (distinct.length === 0) return otherwise;
  const more = distinct.length > MAX_CHOICES ? `, and ${distinct.length - MAX_CHOICES} more` : "";
  return `Valid ${what}: ${distinct.slice(0, MAX_CHOICES).join(", ")}${more}. Call again with one of them.`;
}

/** Leaves room in a result for the advice that follows a list. */
const MAX_LIST_CHARS = 17_000;
const MAX_ITEM_CHARS = 1_500;

/** As many of a workflow's problems as fit in a result, and a count of the rest. */
export function fitList(problems: string[], maxChars = MAX_LIST_CHARS): string[] {
  let used = 0;
  const shown = problems
    .map((problem) => cut(problem, MAX_ITEM_CHARS))
    .filter((problem) => {
      used += JSON.stringify(problem).length + 1;
      return used <= maxChars;
    });
  return shown.length < problems.length ? [...shown, `and ${problems.length - shown.length} more`] : shown;
}

/** A null is how many models leave an argument out. */
export function withoutNulls(args: Args): Args {
  return Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
}

export interface Action {
  /** What the router says of it. One that only a direct function runs has none. */
  help?: string;
  args: z.ZodObject;
  /** Puts arguments that were sent in another form, with only one reading, as `args` takes them. */
  mend?(args: Args): Args;
  run(args: Args, context: ToolContext): Promise<Args>;
}

export interface Tool {
  summary: string;
  actions: Record<string, Action>;
}

type Run<Shape extends z.ZodRawShape> = (args: z.output<z.ZodObject<Shape>>, context: ToolContext) => Promise<Args>;

export function directAction<Shape extends z.ZodRawShape>(shape: Shape, run: Run<Shape>): Action {
  return { args: z.object(shape), run: run as Action["run"] };
}

export function action<Shape extends z.ZodRawShape>(help: string, shape: Shape, run: Run<Shape>): Action {
  return { help, ...directAction(shape, run) };
}

/** Models often quote their numbers, and ComfyUI takes that too. */
export const number = z.coerce.number();
