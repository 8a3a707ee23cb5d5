import { type LocalBoard, toContender } from "../../ranking/board.ts";
import { failuresOf } from "../../ranking/failures.ts";
import { finerSiblings, quantizationOf } from "../../ranking/quantization.ts";
import { isScripted, type Row } from "../../ranking/rows.ts";
import { groupBy } from "../../ranking/stats.ts";
import { describeTool } from "../../ranking/suspects.ts";
import { measureGap } from "../../ranking/versus.ts";
import { figure, fileNameOf, plural } from "../../record/text.ts";
import { NO_CONTACT } from "../../tasks/agents.ts";
import { distinctions } from "../distinctions.ts";
import { bullets, plain, section } from "../markdown.ts";
import { gapLine } from "../versus-words.ts";
import * as words from "../words.ts";
import { type Entry, MAX_LISTED, nameOf } from "./entries.ts";

const MAX_ROUTES = 50;

export function repeatsOf({ repeats }: LocalBoard): string[] {
  return groupBy(repeats, ({ row }) => row).map((own) => `${nameOf(own[0])}: ${words.repeatsText(own.length)}.`);
}

export function ties(entries: Entry[]): string {
  const groups = groupBy(
    entries.filter(({ row }) => row.tied),
    ({ row }) => row.score.toFixed(6),
  );
  const lines = groups.map((group) => {
    const names = group.map(({ name }) => name).join(", ");
    return `Tied at ${figure(group[0].row.score)}: ${names}. Fewer nudges, then rounds, then time set the order.`;
  });
  return bullets(lines);
}

export function scripts(entries: Entry[]): string[] {
  const scripted = entries.filter(({ row }) => isScripted(row));
  return scripted.map(({ row }) => `${plain(row.model.name)} is a ${words.modelFacts(row)[0]}. It takes no rank.`);
}

export function quantizations(board: LocalBoard): string[] {
  const { rows } = board;
  const siblings = finerSiblings(rows);
  const apart = distinctions(rows);
  const label = ({ key, model }: Row): string =>
    plain(`${model.name} (${[quantizationOf(model), apart.get(key)].filter(Boolean).join(", ")})`);
  const against = (row: Row, finer: Row): string =>
    gapLine(measureGap(toContender(board, row), toContender(board, finer)), label(row), label(finer));
  return rows.flatMap((row) => siblings.get(row.key)?.map((finer) => against(row, finer)) ?? []);
}

export function flags({ row, name, trials }: Entry): string[] {
  const hosts = [...new Set(trials.flatMap(({ servedBy }) => servedBy))];
  const asText = trials.flatMap(({ results }) => results).filter(({ cause }) => cause === "call_as_text").length;
  const offload = trials.map(({ model }) => words.offloadText(model)).find(Boolean);
  return [
    row.timeouts > 0 &&
      `${name} ran out of time in ${plural(row.timeouts, "attempt")}${offload ? ` (${offload})` : ""}. A faster machine may score it higher.`,
    asText > 0 &&
      `${name} ended ${plural(asText, "attempt")} with a tool call written as text. Its chat template may be at fault.`,
    hosts.length > 1 && `${name} was served by mixed hosts (${plain(hosts.join(", "))}). Pin one with \`--extra\`.`,
  ].filter((flag) => flag !== false);
}

/** Of incomplete trials too: whoever is setting an agent up plays few scenarios. */
export function agentFlags({ trials }: LocalBoard): string[] {
  return groupBy(trials, ({ row }) => row).flatMap((own) => {
    const name = nameOf(own[0]);
    const results = own.flatMap((trial) => trial.results);
    const failed = results.filter(({ cause }) => cause === "agent_failed").length;
    const absent = results.filter(({ reason }) => reason === NO_CONTACT).length;
    return [
      failed > 0 && `${name}'s command failed in ${plural(failed, "attempt")}, each scored on what it had done.`,
      absent > 0 &&
        `${name} never contacted the witness in ${plural(absent, "attempt")}. It may have gone to ComfyUI directly, where nothing is seen.`,
    ].filter((flag) => flag !== false);
  });
}

export function refusedRoutes({ trials }: LocalBoard): string {
  const asked = trials
    .flatMap(({ results }) => results)
    .flatMap(({ scenario, refusedRoutes: routes = [] }) => routes.map((route) => ({ route, scenario })));
  const groups = groupBy(asked, ({ route }) => route).sort((a, b) => b.length - a.length);
  const lines = groups.slice(0, MAX_ROUTES).map((group) => {
    const scenarios = [...new Set(group.map(({ scenario }) => scenario))].join(", ");
    return plain(`${group[0].route}, in ${plural(group.length, "attempt")} (${scenarios})`);
  });
  return section(
    "### Routes that the witness refused",
    groups.length > 0 && "Each got a 404 from the arena, whatever ComfyUI would have said.",
    bullets(groups.length > MAX_ROUTES ? [...lines, `And ${groups.length - MAX_ROUTES} more.`] : lines),
  );
}

export function machines({ trials }: LocalBoard): string[] {
  const labels = {
    gpu: "Device",
    comfyui: "ComfyUI",
    checkpoint: "Checkpoint",
    registry: "Node registry",
    surface: "Tool surface version",
    arena: "Comfy Arena",
  };
  return (Object.keys(labels) as (keyof typeof labels)[]).flatMap((key) => {
    const blank = ["comfyui", "surface", "arena"].includes(key) ? "unversioned" : "";
    const values = [...new Set(trials.map((trial) => trial.conditions[key] ?? blank))].filter(Boolean);
    return values.length > 0 ? [`${labels[key]}: ${plain(values.join("; "))}`] : [];
  });
}

/** Where a row's attempts stopped, over all its trials. Each line links to the newest such attempt. */
export function lostPoints({ name, trials }: Entry): string {
  const files = new Map(trials.map(({ id, file }) => [id, file]));
  const lines = failuresOf(trials.filter(({ file }) => file)).map(({ scenario, stop, attempts, trial, reason }) => {
    // A record's file may have been given any name.
    const folder = encodeURIComponent(files.get(trial) ?? "")
      .replaceAll("(", "%28")
      .replaceAll(")", "%29");
    const link = `[${plain(scenario)}](transcripts/${folder}/${fileNameOf(scenario)}.json)`;
    return `${link}, in ${attempts} of ${plural(trials.length, "trial")}: ${stop}. Latest: ${plain(reason)}`;
  });
  return lines.length > 0 ? `**${name}**\n\n${bullets(lines)}` : "";
}

export function suspectsOf({ suspects, tooHard, trials, cohort }: LocalBoard): string[] {
  const marked = suspects.filter((suspect) => suspect.marked).slice(0, MAX_LISTED);
  const lured = marked.map((suspect) => {
    const who = plain(`${suspect.models.join(", ")} reached for ${suspect.tool}`);
    const evidence = words.suspectText(suspect);
    const exists = describeTool(suspect.tool, trials[0]?.descriptions ?? {}, cohort) !== null;
    const fault = exists ? "The tool's description is the likelier fault." : "No tool has that name.";
    return `**${plain(suspect.scenario)}**: ${who}, ${evidence}. ${fault}`;
  });
  return [...lured, ...tooHard.map((hard) => `**${plain(hard.scenario)}**: ${plain(words.tooHardText(hard))}.`)];
}
