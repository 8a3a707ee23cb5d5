import { MAX_NAME } from "../record/schema.ts";
import { SetupError } from "../system/errors.ts";
import { type OptionName, RUN_OPTIONS, type Typed } from "./options.ts";
import { numberOf, unquote } from "./typed.ts";

export type Parse<T> = (text: string, label: string) => T;

/** `read` gives a setting as it was typed, else its default; `need` is for those that have one. */
export function readerOf(typed: Typed) {
  function read<T>(name: OptionName, parse: Parse<T>): T | undefined {
    const option = RUN_OPTIONS.find((item) => item.name === name);
    const text = unquote(typed[name] ?? "") || option?.default;
    return text === undefined ? undefined : parse(text, `--${name} (${option?.variable})`);
  }
  return { read, need: <T>(name: OptionName, parse: Parse<T>): T => read(name, parse) as T };
}

export function whole(min: number, max: number): Parse<number> {
  return (text, label) => numberOf(text, label, { min, max, whole: true });
}

export function decimal(min: number, max: number): Parse<number> {
  return (text, label) => numberOf(text.replace(/^\$/, ""), label, { min, max });
}

export function short(text: string, label: string): string {
  if (text.length > MAX_NAME) throw new SetupError(`${label} takes names of at most ${MAX_NAME} characters.`);
  return text;
}
