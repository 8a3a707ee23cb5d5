import { z } from "zod";
import { MAX_RESULT_CHARS } from "../surface.ts";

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

function leavesOf(value: unknown): string[] {
  const leaves = new Set<string>();
  JSON.stringify(value, (_key, item: unknown) => {
    if (typeof item === "string" || typeof item === "number") leaves.add(String(item));
    return item;
  });
  return [...leaves];
}

/** Servers are asked to repeat their structured content as text, and most do, each in a layout of its own. */
function isRepeatedIn(text: string, structured: unknown): boolean {
  const shown = text.slice(0, MAX_RESULT_CHARS);
  const unescaped = shown.replace(/\\u([0-9a-f]{4})/gi, (_all, code) => String.fromCharCode(Number.parseInt(code, 16)));
  const isShown = (leaf: string): boolean => shown.includes(leaf) || unescaped.includes(JSON.stringify(leaf));
  const leaves = leavesOf(structured);
  return leaves.length > 0 ? leaves.every(isShown) : /[[{]|true|false/i.test(shown);
}

/** A tool's result as a model reads it. A model cannot follow a link, so `read` does that for it. */
export async function textOf(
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
  const addsToIt = structuredContent != null && !isRepeatedIn(text, structuredContent);
  return [text, addsToIt && JSON.stringify(structuredContent)].filter(Boolean).join("\n") || "(no output)";
}
