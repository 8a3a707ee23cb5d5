import { Effort, STEPS_A_PLACE } from "./effort.ts";

const JOB_ID = /[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}/g;
const FILE_OR_ASSET = /(?<![\w-])(?:[\w-]{1,200}\.png|a_[0-9a-f]{8})(?![\w-])/g;
const JOINED_BEFORE = /[a-z\d][_-]?$/;
const JOINED_AFTER = /^[_-]?[a-z\d]/;
/** Stands for any name of a job. */
export const NAME = "\u2423";

interface Place {
  start: number;
  name: string;
}

/** Gives the first place of a name at or after `from`, which may only grow from one call to the next. */
type Search = (from: number) => Place | undefined;

function searchFor(pattern: RegExp, text: string): Search {
  const find: Search = (from) => {
    pattern.lastIndex = from;
    const found = pattern.exec(text);
    return found ? { start: found.index, name: found[0] } : undefined;
  };
  let next = find(0);
  return (from) => {
    if (next && next.start < from) next = find(from);
    return next;
  };
}

/** The attempt's own names where they stand whole, and of two at one place the longer. */
function searchAmong(names: string[], text: string, effort: Effort): Search {
  const longestAt = new Map<number, string>();
  for (const name of names) {
    effort.spend(text.length);
    for (let start = text.indexOf(name); start >= 0; start = text.indexOf(name, start + 1)) {
      effort.spend(STEPS_A_PLACE + name.length);
      const end = start + name.length;
      const isJoined =
        JOINED_BEFORE.test(text.slice(Math.max(0, start - 2), start)) || JOINED_AFTER.test(text.slice(end, end + 2));
      if (!isJoined && name.length > (longestAt.get(start)?.length ?? 0)) longestAt.set(start, name);
    }
  }
  const places = [...longestAt].map(([start, name]) => ({ start, name })).sort((a, b) => a.start - b.start);
  let next = 0;
  return (from) => {
    while ((places[next]?.start ?? from) < from) next++;
    return places[next];
  };
}

/** Of two that start together, the earlier search's. */
function firstOf(searches: Search[], from: number): Place | undefined {
  let first: Place | undefined;
  for (const search of searches) {
    const place = search(from);
    if (place && (!first || place.start < first.start)) first = place;
  }
  return first;
}

/** The answer with every name replaced by NAME, and the names in their order. */
export function findNames(answer: string, own: string[], byFile: boolean): { text: string; names: string[] } {
  const effort = new Effort();
  effort.spend(own.length * answer.length);
  const present = own.filter((name) => name && answer.includes(name));
  const clean = answer.replaceAll(NAME, " ");
  const searches = [searchFor(JOB_ID, clean), searchAmong(present, clean, effort)];
  if (byFile) searches.push(searchFor(FILE_OR_ASSET, clean));

  const names: string[] = [];
  let text = "";
  let from = 0;
  for (let place = firstOf(searches, from); place; place = firstOf(searches, from)) {
    names.push(place.name);
    text += clean.slice(from, place.start) + NAME;
    from = place.start + place.name.length;
  }
  return { text: text + clean.slice(from), names };
}
