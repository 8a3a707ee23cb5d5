import type { Params } from "./suite.ts";

const PLACEHOLDER = /\{\{[ \t]*([\p{L}_][\p{L}\p{N}_-]*)[ \t]*\}\}/gu;
const WHOLE_STRING = new RegExp(`^"${PLACEHOLDER.source}"$`, "u");
const JSON_STRING = /"(?:[^"\\\n]|\\.)*"/g;

export function placeholdersIn(text: string): string[] {
  return [...new Set([...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name))];
}

/** One pass, so that a value may itself hold braces. `spell` writes a value as the place needs it. */
export function fillText(text: string, params: Params, spell: (value: Params[string]) => string = String): string {
  return text.replace(PLACEHOLDER, (all, name: string) =>
    Object.hasOwn(params, name) ? spell(params[name] ?? "") : all,
  );
}

/** Fills JSON text and keeps its layout. A string that is only a placeholder takes the value's type. */
export function fillJson(json: string, params: Params): string {
  const escaped = (value: Params[string]): string => JSON.stringify(String(value)).slice(1, -1);
  return json.replace(new RegExp(`${JSON_STRING.source}|${PLACEHOLDER.source}`, "gu"), (token) => {
    const isWhole = WHOLE_STRING.test(token);
    if (token.startsWith('"') && !isWhole) return fillText(token, params, escaped);
    return fillText(isWhole ? token.slice(1, -1) : token, params, JSON.stringify);
  });
}
