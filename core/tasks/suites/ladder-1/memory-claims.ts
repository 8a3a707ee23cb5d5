export type Label = "free" | "other" | "unlabelled";

/** An amount of memory that an answer states. */
export interface Claim {
  text: string;
  /** What it may mean in bytes: "GB" is read as both 10^9 and 2^30. */
  bytes: number[];
  label: Label;
}

const UNIT = "[kmgt]i?b|(?:kilo|kibi|mega|mebi|giga|gibi|tera|tebi)?bytes?|gigs?|[gmb]";
const NUMBER = String.raw`\d{1,3}(?:[, _]\d{3})+(?:\.\d+)?(?!\d)|\d+(?:[.,]\d+)?(?:e\+?\d+)?`;
const AMOUNT = new RegExp(String.raw`(?<![a-z\d.])(${NUMBER})(?: ?(${UNIT})(?![a-z\d]))?`, "g");
const LABEL =
  /\b(free|available|unused|remaining|left|total|capacity|used|in use|using|taken|allocated|reserved|occupied|needs?|requires?)\b/g;
// In the next two, a lookahead keeps a run of punctuation from being split in every way between two classes.
/** Between two amounts, these make the second the whole that the first is a part of. */
const PART_OF =
  /^[ (),]*(?![ (),])((of )?(vram|memory) )?(is )?((free|available|used|in use)( vram| memory)?)?[ (,]*(\/|(out )?of( the| its| a total of)?|from) ?$/;
/** Between two amounts, these make the second another value for the same thing. */
const SAME_THING =
  /^( ?(free|available))?[ (,/]*(?![ (,/])(-|to|and|or|=|≈|~|i\.e\.)?[ ,]*(maybe|perhaps|possibly|about|roughly|approx\w*\.?|~|≈)? ?$/;

function readings(number: string, unit: string): number[] {
  const power = unit.startsWith("b") ? 0 : "kmgt".indexOf(unit[0] ?? "") + 1;
  // "22,630" is thousands in English and a decimal elsewhere.
  const values = [Number(number.replace(/[, _]/g, "")), Number(number.replace(",", "."))];
  const plausible = /^\d+,\d{1,2}$/.test(number) ? values.slice(1) : values;
  return plausible.filter(Number.isFinite).flatMap((value) => [value * 1000 ** power, value * 1024 ** power]);
}

function labelOf(words: string, pick: "first" | "last"): Label | undefined {
  const found = words.match(LABEL);
  const word = pick === "first" ? found?.[0] : found?.at(-1);
  if (/\b(torch|disk)\b/.test(words) || (/\bram\b/.test(words) && !/vram|(gpu|video) ram/.test(words))) return "other";
  if (!word) return undefined;
  return /free|available|unused|remaining|left/.test(word) ? "free" : "other";
}

/** The words right after an amount that label it, as in "22 GB of VRAM is free". */
const TRAILING =
  /^\)? ?\(?((of|its|the|is|are|in|still|currently|system|gpu|video|v?ram|memory) )*(free|available|unused|remaining|left|total|used|in use|taken|allocated|reserved|occupied|ram)\b( (system )?v?ram\b| memory\b)?(?! ?(v?ram|memory)? ?(:|=|is \d))/;

/** Rewrites the rarer ways of stating an amount into the usual one. */
function simplify(answer: string): string {
  const unit = answer.match(/\bunit'? ?: ?'?([kmgt]i?b|bytes)\b/)?.[1];
  return answer
    .replace(/(?<=[a-z])_(?=[a-z])/g, " ")
    .replace(/:[^\S\n]*\n[\s-]*(?=[\d~≈])/g, ": ")
    .replace(/(vram ?: ?[\d.]+)(?=\s*[,}])/g, unit ? `$1 ${unit}` : "$1")
    .replace(/(?<=\d) ?(?:×|x|\\times) ?10\^\{?(\d\d?)\}?/g, "e$1")
    .replace(/(?<=\d) (billion|million)(?= bytes)/g, (_all, word) => (word === "billion" ? "e9" : "e6"))
    .replace(/\b1 [kmg]i?b = [\d,^]+ \w+|[/÷] ?(1,?073,?741,?824|1024\^?\d?)\b/g, "")
    .replace(/\(?free ?\/ ?total\)?:/g, "free:");
}

/** Finds the amounts of memory in a plain answer, and whether each is said to be the free VRAM. */
export function memoryClaims(answer: string): Claim[] {
  const text = simplify(answer);
  const found = [...text.matchAll(AMOUNT)];
  const amounts = found.flatMap((match, index) => {
    const [whole, number = "", own] = match;
    const end = match.index + whole.length;
    const next = found[index + 1];
    const before = text.slice(Math.max(0, match.index - 30), match.index);
    // "20-24 GB" and "22/24 GB" share a unit; a heading may give it, as in "Free VRAM (GB): 22".
    const shared = next && /^ ?(-|\/|to|or|and|of|out of) ?$/.test(text.slice(end, next.index)) ? next[2] : undefined;
    const headed = before.match(/[ (]([kmgt]i?b|bytes)\)? ?[:=] ?$/)?.[1];
    const unit = own ?? shared ?? headed ?? (Number(number.replace(/[, _]/g, "")) >= 1e8 ? "b" : undefined);
    return unit ? [{ start: match.index, end, text: whole, bytes: readings(number, unit) }] : [];
  });

  const claims: Claim[] = [];
  amounts.forEach((amount, index) => {
    const previous = claims.at(-1);
    const gap = text.slice(amounts[index - 1]?.end ?? 0, amount.start);
    const trailing = text.slice(amount.end, amounts[index + 1]?.start).match(TRAILING)?.[0];
    const after = trailing ? labelOf(trailing, "first") : undefined;
    const unclaimed = previous ? gap.replace(TRAILING, "") : gap;
    const before = labelOf(unclaimed.split(/\n|[.;!?] |, (?=\S+ \S)/).at(-1) ?? "", "last");
    let label: Label = after ?? before ?? "unlabelled";
    if (before === "other" && /\b(ram|torch|disk)\b/.test(unclaimed.slice(-20))) label = "other";
    if (previous && PART_OF.test(gap)) {
      if (previous.label === "unlabelled" && after && !trailing?.includes("total")) previous.label = after;
      label = "other";
    } else if (previous && SAME_THING.test(gap)) {
      if (label === "unlabelled") label = previous.label;
      else if (previous.label === "unlabelled" && /-|to|or/.test(gap)) previous.label = label;
      // Two bare amounts joined by "or" are both offered as the answer.
      if (label === "unlabelled" && /\bor\b/.test(gap)) label = previous.label = "free";
    }
    claims.push({ text: amount.text, bytes: amount.bytes, label });
  });
  return claims;
}
