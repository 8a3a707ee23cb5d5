import type { Child } from "hono/jsx";
import { TERMS, type TermName } from "../terms.ts";
import { useVisit } from "../visit.ts";
import type { Element } from "./basics.tsx";

/** A word that opens its definition, by touch or keyboard and with no script. */
export function Term({ name, children }: { name: TermName; children?: Child }): Element {
  useVisit().terms.add(name);
  return (
    <button type="button" popovertarget={`t-${name}`}>
      {children ?? name}
    </button>
  );
}

/** It comes last on a page, when all the terms have been used. A browser without popovers shows it there. */
export function Definitions(): Element {
  return (
    <>
      {[...useVisit().terms].map((name) => (
        <p id={`t-${name}`} popover="auto">
          <b>{name}</b> {TERMS[name]}
        </p>
      ))}
    </>
  );
}
