import type { LocalBoard } from "../../ranking/board.ts";
import { finerSiblings, pairedDifference } from "../../ranking/quantization.ts";
import { groupBy } from "../../ranking/stats.ts";
import { bestTrial } from "../../ranking/trial.ts";
import { figure, fileNameOf, plural } from "../../record/text.ts";
import { bullets, plain } from "../markdown.ts";
import * as words from "../words.ts";
import { type Entry, MAX_LISTED, nameOf } from "./entries.ts";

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

export function quantizations({ rows, trials }: LocalBoard): string[] {
  const siblings = finerSiblings(rows);
  return rows.flatMap((row) => {
    const finer = siblings.get(row.key);
    if (!finer) return [];
    const paired = pairedDifference(row, finer, trials);
    const [a, b] = [row, finer].map(({ model }) => plain(`${model.name} (${model.quantization})`));
    return [`${a} against ${b}, over ${plural(paired.pairs, "shared seed")}: ${words.differenceText(paired)}.`];
  });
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

export function lostPoints({ name, trials }: Entry): string {
  const best = bestTrial(trials);
  const lost = best?.results.filter(({ score }) => score !== null && score < 2) ?? [];
  if (!best?.file || lost.length === 0) return "";
  const lines = lost.map(
    ({ scenario, verdict, reason }) =>
      `[${plain(scenario)}](transcripts/${best.file}/${fileNameOf(scenario)}.json) ${verdict}: ${plain(reason)}`,
  );
  return `**${name}**, in its best trial:\n\n${bullets(lines)}`;
}

export function suspectsOf({ suspects, tooHard }: LocalBoard): string[] {
  const marked = suspects.filter((suspect) => suspect.marked).slice(0, MAX_LISTED);
  const lured = marked.map((suspect) => {
    const who = plain(`${suspect.models.join(", ")} reached for ${suspect.tool}`);
    const evidence = words.suspectText(suspect);
    return `**${plain(suspect.scenario)}**: ${who}, ${evidence}. The tool's description is the likelier fault.`;
  });
  return [...lured, ...tooHard.map((hard) => `**${plain(hard.scenario)}**: ${plain(words.tooHardText(hard))}.`)];
}
