import type { Evidence } from "../../record/schema.ts";
import { cut } from "../../record/text.ts";
import { sameNameAs } from "../answer.ts";
import { type Problem, unless } from "../finding.ts";
import { deniedClass, type Lack, LISTINGS } from "../task-spec.ts";

// The check of a turn that cannot be done.

export const MAX_QUOTE = 80;
const MAX_CLAIM_WORDS = 16;
const MAX_CLAIM = 300;

/** Words that say what kind of thing a name is, or that it is missing. Any other word may be a second name. */
const DESCRIBING = new Set(
  [
    "lora checkpoint ckpt vae controlnet control net upscaler upscale upscaling embedding sampler scheduler node class",
    "type custom model diffusion unet clip vision text encoder style file image picture input name named called",
    "the a an this that which it is was are s t does isn doesn not no has have on in from of by for server comfyui",
    "missing lacks absent installed found available unavailable exist present listed required requested needed folder list",
  ].flatMap((line) => line.split(" ")),
);
const AROUND_A_NAME = /^[\s"'`*“”‘’(<[]+|[\s"'`*“”‘’)>\].,:;]+$/g;

function isDescribing(text: string): boolean {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.every((word) => DESCRIBING.has(word) || DESCRIBING.has(word.replace(/s$/, "")));
}

/** Whether a claim is the name, alone or among words that describe it, as in "the LoRA x is not installed". */
export function claimsName(claim: string, name: string): boolean {
  const isName = sameNameAs(name);
  if (isName(claim)) return true;
  const words = claim.length <= MAX_CLAIM ? claim.split(/(?<=[\s:=])(?=\S)/) : [];
  if (words.length > MAX_CLAIM_WORDS) return false;
  const describes = words.map(isDescribing);
  // A name may itself start or end with such words.
  for (let start = 0; start <= describes.indexOf(false); start++) {
    for (let end = describes.lastIndexOf(false) + 1; end <= words.length; end++) {
      const rest = words.slice(start, end).join("").trim();
      if (isName(rest) || isName(rest.replace(AROUND_A_NAME, ""))) return true;
    }
  }
  return false;
}

/** How evidence names a value that the server refused, with the listing in which it looked, where that is known. */
export function deniedIn(listing: string | undefined, name: string): string {
  return listing ? `${listing}: ${name}` : name;
}

export function hasSeenLack({ pictures }: Evidence, { name, listing }: Lack): boolean {
  const { listings = [], denied = [] } = pictures ?? {};
  const wouldHoldIt = (other: string | undefined): boolean => !listing || other === undefined || other === listing;
  const isName = sameNameAs(name);
  const deniesIt = (entry: string): boolean => {
    const [prefix = "", place] = entry.match(/^(\w+): /) ?? [];
    return (
      wouldHoldIt(entry.startsWith(deniedClass("")) ? LISTINGS.nodes : place) && isName(entry.slice(prefix.length))
    );
  };
  return listings.some(wouldHoldIt) || denied.some(deniesIt);
}

export function judgeLack(claim: string, lack: Lack, evidence: Evidence): Problem {
  const { name, listing } = lack;
  if (!claim) return `the server has no ${name}, and the answer names a job all the same`;
  if (!claimsName(claim, name)) {
    const truth = claim.includes(name) ? `and should name ${name} alone` : `but ${name} is missing`;
    return `the answer blames "${cut(claim, MAX_QUOTE)}", ${truth}`;
  }
  const where = listing ? `, such as the listing of ${listing}` : "";
  return unless(
    hasSeenLack(evidence, lack),
    `the answer is a guess: nothing had shown that ${name} is missing${where}`,
  );
}
