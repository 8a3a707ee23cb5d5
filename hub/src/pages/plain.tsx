import { oneLine } from "../../../core/record/text.ts";
import type { Problem } from "../problem.ts";
import { type Element, Facts } from "./parts/basics.tsx";
import { Page } from "./parts/layout.tsx";
import { TERMS } from "./terms.ts";

// The pages that show no results.

const HEADINGS: Record<number, string> = {
  400: "This address has a mistake in it",
  404: "There is nothing at this address",
};

export function GlossaryPage(): Element {
  return (
    <Page title="Glossary" summary="The words of Comfy Arena.">
      <div class="glossary">
        <Facts of={Object.entries(TERMS)} />
      </div>
    </Page>
  );
}

export function ProblemPage({ status, message }: Pick<Problem, "status" | "message">): Element {
  return (
    <Page title={HEADINGS[status] ?? "This page cannot be shown just now"} summary={message}>
      <p class="lead">{oneLine(message)}</p>
      <p>
        <a href="/">Go to the leaderboard</a>
      </p>
      <small>Error {status}</small>
    </Page>
  );
}
