import { createContext, useContext } from "hono/jsx";
import type { Cohort } from "../../../core/ranking/trial.ts";
import type { ScenarioId } from "../../../core/record/schema.ts";
import { fileNameOf } from "../../../core/record/text.ts";
import type { Filters } from "../views/filters.ts";
import type { Front } from "./site.ts";
import type { TermName } from "./terms.ts";

export type Query = Record<string, string | number | undefined>;

/** A query less its empty values. */
export function given(query: Query): Record<string, string> {
  const entries = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  return Object.fromEntries(entries.map(([name, value]) => [name, String(value)]));
}

export function link(path: string, query: Query): string {
  const search = String(new URLSearchParams(given(query)));
  return search ? `${path}?${search}` : path;
}

/** One request for a page: what its components share. */
export class Visit {
  readonly isHub: boolean;
  readonly url: URL;
  readonly filters: Filters;
  readonly front: Front;
  readonly cohort: Cohort | undefined;
  /** The cohort and the filters, which every link takes along. */
  readonly carried: Query;
  /** The terms that the page has used so far. Its foot defines them. */
  readonly terms = new Set<TermName>();

  constructor(url: URL, filters: Filters, front: Front, cohort?: Cohort) {
    this.isHub = front.origin !== undefined;
    this.url = url;
    this.filters = filters;
    this.front = front;
    this.cohort = cohort;
    this.carried = { cohort: cohort?.key, tier: filters.tier, trust: filters.trust?.join(), vram: filters.vram };
  }

  to(path: string, query?: Query): string {
    return link(path, { ...this.carried, ...query });
  }

  /** This page with another choice. What names a model, a trial or a page of rows is dropped. */
  toChoice(query: Query): string {
    const { q, sort } = this.filters;
    return this.to(this.url.pathname, { q, sort, ...query });
  }

  /** This very address, with some of its query changed. */
  toSelf(query: Query): string {
    return link(this.url.pathname, { ...Object.fromEntries(this.url.searchParams), ...query });
  }

  toModel(row: string, scenario?: ScenarioId): string {
    return this.to("/model", { model: row }) + (scenario === undefined ? "" : `#${scenarioAnchor(scenario)}`);
  }

  /** A suite that nobody has played has no cohort, and goes by its name. */
  toSuite(path = "/suite", query?: Query): string {
    return this.to(path, { suite: this.cohort ? undefined : this.filters.suite, ...query });
  }

  toScenario(id: ScenarioId): string {
    return this.toSuite("/scenario", { scenario: fileNameOf(id) });
  }

  /** A trial is of one cohort, so its address names none. */
  toTrial(id: string, scenario?: ScenarioId): string {
    const path = `/submissions/${encodeURIComponent(id)}${scenario === undefined ? "" : `/${fileNameOf(scenario)}`}`;
    return this.to(path, { cohort: undefined });
  }

  toSideBySide(a: string, b: string, scenario: ScenarioId): string {
    return this.to("/side-by-side", { cohort: undefined, a, b, scenario: fileNameOf(scenario) });
  }
}

/** An address has a scenario by its file name. Somebody who types one may give the id itself. */
export function findScenario<T extends { id: ScenarioId }>(scenarios: T[], name: string | undefined): T | undefined {
  return scenarios.find(({ id }) => fileNameOf(id) === name) ?? scenarios.find(({ id }) => id === name);
}

/** Apart from the page's own anchors, whatever a suite calls its scenarios. */
export function scenarioAnchor(scenario: ScenarioId): string {
  return `in-${fileNameOf(scenario)}`;
}

export const VisitContext = createContext<Visit | undefined>(undefined);

export function useVisit(): Visit {
  return useContext(VisitContext) as Visit;
}

/** What the anchors within an attempt start with, so that two attempts can share a page. */
export const AnchorContext = createContext("");

export function useAnchor(name: string): string {
  return useContext(AnchorContext) + name;
}
