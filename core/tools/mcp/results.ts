import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { tryJson } from "../../record/json.ts";

// Looser than the specification: one odd field should cost the model that field, and not the whole result.

const words = z.string().optional().catch(undefined);
export const Resource = z.object({ uri: words, mimeType: words, text: words });
type Resource = z.infer<typeof Resource>;

const Part = Resource.extend({ type: words, name: words, description: words, resource: Resource.optional() }).catch({});
type Part = z.infer<typeof Part>;

export const CallResult = z.object({
  content: z.array(Part).catch([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().catch(false),
});
export type CallResult = z.infer<typeof CallResult>;

const MAX_LINKS_READ = 4;
const BINARY = /^(image|audio|video)\/|octet-stream/;

function resourceText({ uri, mimeType, text }: Resource): string {
  return text ?? `[${mimeType ?? "binary"} resource not shown: ${uri}]`;
}

function partText(part: Part): string {
  if (part.type === "resource_link") {
    const about = [part.name, part.description, part.mimeType].filter(Boolean).join(", ");
    return `Resource ${part.uri}${about && ` (${about})`}`;
  }
  if (part.resource) return resourceText(part.resource);
  return part.text ?? `[${part.type ?? "content"} not shown]`;
}

/** Servers are asked to repeat their structured content as text. Python's SDK wraps what is no object in `result`. */
function isRepeatedIn(content: Part[], structured: unknown): boolean {
  const texts = content.flatMap(({ text }) => text ?? []);
  const values = texts.map((text) => tryJson(text) ?? text);
  const forms = [...values, ...[...texts, ...values, texts, values].map((result) => ({ result }))];
  return texts.length > 0 && forms.some((form) => isDeepStrictEqual(form, structured));
}

/** A router's catalog and descriptions. They are in a cohort's key, so how they are read cannot change. */
export function renderToolText({ content, structuredContent }: CallResult): string {
  const texts = content.map(({ type, text }) => text ?? `[${type} not shown]`);
  return texts.join("\n") || JSON.stringify(structuredContent ?? "");
}

/** A tool's result as a model reads it. A model cannot follow a link, so `read` does that for it. */
export async function renderResult(
  { content, structuredContent }: CallResult,
  read: (uri: string) => Promise<Resource[]>,
): Promise<string> {
  const isReadable = ({ type, mimeType = "" }: Part): boolean => type === "resource_link" && !BINARY.test(mimeType);
  const links = content.filter(isReadable).slice(0, MAX_LINKS_READ);
  const texts: string[] = [];
  for (const part of content) {
    texts.push(partText(part));
    if (part.uri && links.includes(part)) texts.push(...(await read(part.uri)).map(resourceText));
  }
  const text = texts.join("\n");
  const addsToIt = structuredContent != null && !isRepeatedIn(content, structuredContent);
  return [text, addsToIt && JSON.stringify(structuredContent)].filter(Boolean).join("\n") || "(no output)";
}
