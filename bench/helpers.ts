import { standingsOf } from "../core/ranking/board.ts";
import { findSuspects, type Suspect } from "../core/ranking/suspects.ts";
import { helperTools } from "../core/record/profile.ts";
import type { Profile, ScenarioId } from "../core/record/schema.ts";
import { seededRandom } from "../core/tasks/random.ts";
import { COHORT, type Field, simulatedTrial } from "./simulations.ts";

// How often a helper is named as a suspect: where models only use helpers as they are meant to, and where one lures them.

const MODELS = 8;
const HELPERS = Array.from({ length: 6 }, (_, index) => `helper_${index}`);
const OWN_TOOL = "own_tool";
const PROFILE: Profile = {
  families: Object.fromEntries(COHORT.scenarios.map((id) => [id, [OWN_TOOL]])),
  helpers: HELPERS,
  moves: {},
  allow: [],
  refuseArguments: [],
};

export type HelperField = Pick<Field, "trials" | "skill">;
interface Lure {
  scenario: ScenarioId;
  tool: string;
}

/**
 * Each scenario has two helpers that 20% to 90% of its attempts use, and each model a favourite that it calls in 30% of
 * all its attempts. 5% touch a random one. Half of the failures give up before the scenario's own tool, and the others
 * look for the cause with a helper. A lure takes 30% of its scenario's attempts, and nine in ten of those give up.
 */
function markedIn(
  { trials, skill: [low, high] }: HelperField,
  seed: number,
  isLured: boolean,
): { marked: Suspect[]; lure: Lure } {
  const random = seededRandom(seed);
  const anyOf = (items: string[]): string => items[Math.floor(random() * items.length)] ?? "";
  const usualStep = () => ({ tool: anyOf(HELPERS), chance: 0.2 + 0.7 * random() });
  const steps = new Map(COHORT.scenarios.map((id) => [id, [usualStep(), usualStep()]]));
  const favourites = Array.from({ length: MODELS }, () => anyOf(HELPERS));
  const scenario = anyOf(COHORT.scenarios);
  const unneeded = HELPERS.filter((helper) => !steps.get(scenario)?.some(({ tool }) => tool === helper));
  const lure = { scenario, tool: anyOf(unneeded) };

  const play = (model: number, id: ScenarioId) => {
    const habits = [
      ...(steps.get(id) ?? []),
      { tool: favourites[model] ?? "", chance: 0.3 },
      { tool: anyOf(HELPERS), chance: 0.05 },
    ];
    const tools = habits.filter(({ chance }) => random() < chance).map(({ tool }) => tool);
    const takesLure = isLured && id === lure.scenario && random() < 0.3;
    const pass = random() < (takesLure ? 0.1 : low + ((high - low) * model) / (MODELS - 1));
    if (takesLure) tools.push(lure.tool);
    if (pass) tools.push(OWN_TOOL);
    else if (!takesLure && random() < 0.5) tools.push(OWN_TOOL, anyOf(HELPERS));
    return { pass, helperTools: helperTools(PROFILE, id, tools, pass) };
  };
  const played = Array.from({ length: trials }, (_, trial) => {
    // Spread over the weak and the strong, however few they are.
    const model = (trial * 3) % MODELS;
    return simulatedTrial(`model ${model}`, trial, (id) => play(model, id));
  });
  return { marked: findSuspects(standingsOf(played), COHORT).filter(({ marked }) => marked), lure };
}

function shareOf(fields: number, holds: (seed: number) => boolean): number {
  return Array.from({ length: fields }, (_, index) => holds(index + 1)).filter(Boolean).length / fields;
}

/** The share of seeded fields with no lure in which any scenario is marked. */
export function helperFalseAlarms(field: HelperField, fields: number): number {
  return shareOf(fields, (seed) => markedIn(field, seed, false).marked.length > 0);
}

/** The share of seeded fields with a lure in which it is marked. */
export function helperRecall(field: HelperField, fields: number): number {
  return shareOf(fields, (seed) => {
    const { marked, lure } = markedIn(field, seed, true);
    return marked.some(({ scenario, tool }) => scenario === lure.scenario && tool === lure.tool);
  });
}
