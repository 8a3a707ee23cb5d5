import { memoized } from "../../../record/memo.ts";
import { Effort, STEPS_A_PLACE } from "./effort.ts";
import { plainText } from "./prose.ts";

// Looks for a server's names in an answer. A listing may hold thousands, so the answer is searched only for those that
// an index of its words shows to be in it.

const JOINED_BEFORE = /[\p{L}\p{N}][_-]?$/u;
const JOINED_AFTER = /^([_-]?[\p{L}\p{N}]|\.\d)/u;
const WORD = /[\p{L}\p{N}]+/gu;

/** Tells whether a name is in `text`, at least where its words are whole words of the text. */
function indexOf(text: string, effort: Effort): (name: string) => boolean {
  const placesOf = new Map<string, number[]>();
  for (const { 0: word, index } of text.matchAll(WORD)) {
    const places = placesOf.get(word);
    if (places) places.push(index);
    else placesOf.set(word, [index]);
  }
  // matchAll would copy the pattern for each name.
  const words = new RegExp(WORD);
  return (name) => {
    let rarest: { places: number[]; offset: number } | undefined;
    words.lastIndex = 0;
    for (let word = words.exec(name); word; word = words.exec(name)) {
      const places = placesOf.get(word[0]);
      if (!places) return false;
      if (!rarest || places.length < rarest.places.length) rarest = { places, offset: word.index };
    }
    if (!rarest) {
      effort.spend(text.length);
      return text.includes(name);
    }
    const { places, offset } = rarest;
    return places.some((place) => {
      effort.spend(8 + name.length / 4);
      return text.startsWith(name, place - offset);
    });
  };
}

/** Replaces `name` where it stands whole, and not as a part of a longer one. A pattern for each name is slow to compile. */
function replaceWhole(text: string, name: string, mark: string, effort: Effort): string {
  effort.spend(text.length);
  return text.replaceAll(name, (found: string, start: number) => {
    effort.spend(STEPS_A_PLACE);
    const end = start + found.length;
    const isJoined =
      JOINED_BEFORE.test(text.slice(Math.max(0, start - 3), start)) || JOINED_AFTER.test(text.slice(end, end + 3));
    return isJoined ? found : mark;
  });
}

/** Replaces each name, in their order, where it stands whole. */
export function replaceNames(answer: string, names: string[], mark: string): string {
  const effort = new Effort();
  // A mark may hold a later name.
  const holds = indexOf(`${answer}\n${mark}`, effort);
  let text = answer;
  for (const name of new Set(names)) {
    const wanted = plainText(name).trim();
    if (wanted && holds(wanted)) text = replaceWhole(text, wanted, mark, effort);
  }
  return text;
}

/** Tells whether a name stands whole in the answer. */
export function mentionedIn(answer: string): (name: string) => boolean {
  const effort = new Effort();
  const holds = indexOf(answer, effort);
  return memoized((name) => {
    const wanted = plainText(name).trim();
    return wanted !== "" && holds(wanted) && replaceWhole(answer, wanted, "", effort) !== answer;
  });
}
