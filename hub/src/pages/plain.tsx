import type { Cohort } from "../../../core/ranking/trial.ts";
import { oneLine } from "../../../core/record/text.ts";
import type { Problem } from "../problem.ts";
import { Facts } from "./parts/basics.tsx";
import type { Page } from "./parts/layout.tsx";
import { TERMS } from "./terms.ts";

// The pages that show no results.

const HEADINGS: Record<number, string> = {
  400: "This address has a mistake in it",
  404: "There is nothing at this address",
};

export function glossaryPage(cohort: Cohort | undefined): Page {
  const content = (
    <div class="glossary">
      <Facts of={Object.entries(TERMS)} />
    </div>
  );
  return { title: "Glossary", summary: "The words of Comfy Arena.", cohort, content };
}

export function problemPage({ status, message }: Problem): Page {
  const content = (
    <>
      <p class="lead">{oneLine(message)}</p>
      <p>
        <a href="/">Go to the leaderboard</a>
      </p>
      <small>Error {status}</small>
    </>
  );
  return { title: HEADINGS[status] ?? "This page cannot be shown just now", summary: message, content };
}
