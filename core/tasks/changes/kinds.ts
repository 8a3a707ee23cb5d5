import type { GraphNode, Link } from "../../record/schema.ts";
import { isLink, numberOf, type Value } from "../graph/graph.ts";
import { pick, tidy } from "../random.ts";
import type { Change, Draft } from "./draft.ts";
import { type Edit, slotKey } from "./edits.ts";
import { listReaders } from "./names.ts";
import { FLIPS } from "./rules.ts";
import type { Setting } from "./settings.ts";

// The kinds of change. Each list of words alternates between those of the test split and those of the training split.

/** Picks one of a list's entries, from those of the split. */
export type Choose = <T>(items: readonly T[]) => T;
/** Undefined where the kind does not suit the setting. */
export type SettingKind = (draft: Draft, setting: Setting, choose: Choose) => Change | undefined;
type GraphKind = (draft: Draft, choose: Choose) => Change | undefined;

const DETAILS = ["thick fog", "harsh noon sun", "falling snow", "heavy rain", "neon light", "candle light"];
const COLOURS = ["red", "pink", "blue", "teal", "green", "brown", "yellow", "violet", "silver", "golden"];
/** An encoder cuts off a long text, and with it whatever is put at its end. */
const MAX_EXTENDED = 300;
const MAX_GROUP = 6;
/** By class, the input that each output stands for once the node is bypassed. */
const BYPASSES = new Map([
  ["LoraLoader", ["model", "clip"]],
  ["LoraLoaderModelOnly", ["model"]],
  ["ImageInvert", ["image"]],
  ["ImageFlip", ["image"]],
]);

export function describeColour(colour: number): string {
  return `${colour} (#${colour.toString(16).padStart(6, "0").toUpperCase()})`;
}

function show({ rule }: Setting, value: Value): string {
  return rule.type === "colour" ? describeColour(Number(value)) : JSON.stringify(value);
}

function write({ node, input }: Setting, value: Value): Edit {
  return { node, input, value };
}

function drawOption(draft: Draft, setting: Setting): Value | undefined {
  return pick(draft.random, draft.listOptions(setting));
}

export const setValue: SettingKind = (draft, setting, choose) => {
  const value = drawOption(draft, setting);
  if (value === undefined) return undefined;
  const [what, to] = [setting.phrase, show(setting, value)];
  const note = choose([
    `Set ${what} to ${to}.`,
    `Make ${what} ${to}.`,
    `Change ${what} to ${to}.`,
    `Put ${what} at ${to}.`,
    `Use ${to} for ${what}.`,
    `We need ${to} as ${what}.`,
  ]);
  return { note, edits: [write(setting, value)] };
};

export const flipSwitch: SettingKind = (draft, setting, choose) => {
  const [before, what] = [draft.read(setting), setting.phrase];
  if (setting.rule.type !== "switch" || typeof before !== "boolean") return undefined;
  const note = choose([
    `Set ${what} to ${!before}.`,
    `Make ${what} ${!before}.`,
    `Toggle ${what}.`,
    `Turn ${what} to its opposite.`,
  ]);
  return { note, edits: [write(setting, !before)] };
};

export const shiftValue: SettingKind = (draft, setting, choose) => {
  const before = draft.read(setting);
  if (setting.rule.type !== "number" || typeof before !== "number" || before !== tidy(before)) return undefined;
  const value = setting.rule.isFree ? before + pick(draft.random, [1, 2, 10, 100]) : drawOption(draft, setting);
  if (value === undefined || !draft.accepts(setting, value)) return undefined;
  const [what, by] = [setting.phrase, tidy(Math.abs(Number(value) - before))];
  const up = [
    `Raise ${what} by ${by}.`,
    `Increase ${what} by ${by}.`,
    `Add ${by} to ${what}.`,
    `Bring ${what} up by ${by}.`,
  ];
  const down = [
    `Lower ${what} by ${by}.`,
    `Decrease ${what} by ${by}.`,
    `Take ${by} off ${what}.`,
    `Bring ${what} down by ${by}.`,
  ];
  return { note: choose(Number(value) > before ? up : down), edits: [write(setting, value)] };
};

export const extendText: SettingKind = (draft, setting, choose) => {
  const [text, what, detail] = [draft.read(setting), setting.phrase, choose(DETAILS)];
  if (setting.rule.type !== "text" || typeof text !== "string") return undefined;
  if (text === "") {
    const note = choose([`Set ${what} to "${detail}".`, `Write "${detail}" as ${what}.`]);
    return { note, edits: [write(setting, detail)] };
  }
  if (text.length <= MAX_EXTENDED && /[\p{L}\p{N}]$/u.test(text)) {
    const note = choose([
      `Add ", ${detail}" to the end of ${what}.`,
      `Append ", ${detail}" to ${what}.`,
      `Put ", ${detail}" right after the last word of ${what}.`,
      `Extend ${what} with ", ${detail}" at its end.`,
    ]);
    return { note, edits: [write(setting, `${text}, ${detail}`)] };
  }
  const note = choose([
    `Put "${detail}, " at the very start of ${what}, and keep the rest to the letter.`,
    `Prefix ${what} with "${detail}, ", and keep the rest to the letter.`,
    `Insert "${detail}, " before the first character of ${what}.`,
    `Add "${detail}, " in front of ${what}, which otherwise stays as it is.`,
  ]);
  return { note, edits: [write(setting, `${detail}, ${text}`)] };
};

export const replaceWord: SettingKind = (draft, setting, choose) => {
  const [text, what, to] = [draft.read(setting), setting.phrase, choose(COLOURS)];
  if (setting.rule.type !== "text" || typeof text !== "string") return undefined;
  const isThereOnce = (word: string): boolean =>
    new RegExp(`\\b${word}\\b`).test(text.slice(0, MAX_EXTENDED)) && text.toLowerCase().split(word).length === 2;
  const from = COLOURS.find((word) => word !== to && isThereOnce(word));
  if (!from) return undefined;
  const note = choose([
    `In ${what}, replace the word "${from}" with "${to}".`,
    `In ${what}, write "${to}" in place of the word "${from}".`,
    `Change the word "${from}" to "${to}" in ${what}.`,
    `Where ${what} says "${from}", make that one word "${to}".`,
  ]);
  return { note, edits: [write(setting, text.replace(from, to))] };
};

/** Another setting of the same rule whose value this one may take. One that an earlier note has changed comes first. */
function drawPeer(draft: Draft, setting: Setting, isChanged: boolean): Setting | undefined {
  const peers = draft.settings.filter((other) => other.rule === setting.rule && draft.isWritten(other) === isChanged);
  const peer = pick<Setting | undefined>(draft.random, peers);
  return peer && draft.accepts(setting, draft.read(peer)) ? peer : undefined;
}

export const copyValue: SettingKind = (draft, setting, choose) => {
  const peer = drawPeer(draft, setting, true) ?? drawPeer(draft, setting, false);
  if (!peer) return undefined;
  const [what, from] = [setting.phrase, peer.phrase];
  const note = choose([
    `Make ${what} the same as ${from} is at this point.`,
    `Set ${what} to whatever ${from} is at this point.`,
    `Copy ${from}, as it is at this point, into ${what}.`,
    `Look up ${from} at this point, and use that for ${what}.`,
  ]);
  return { note, edits: [write(setting, draft.read(peer))] };
};

export const swapValues: SettingKind = (draft, setting, choose) => {
  const peer = drawPeer(draft, setting, false);
  if (!peer || !draft.accepts(peer, draft.read(setting))) return undefined;
  const [one, other] = [setting.phrase, peer.phrase];
  const note = choose([
    `Swap ${one} and ${other}.`,
    `Exchange ${one} and ${other}.`,
    `Have ${one} and ${other} trade places.`,
    `Let ${one} and ${other} take each other's value.`,
  ]);
  return { note, edits: [write(setting, draft.read(peer)), write(peer, draft.read(setting))] };
};

export const setEvery: SettingKind = (draft, setting, choose) => {
  const { input, rule } = setting;
  const [before, value] = [draft.read(setting), drawOption(draft, setting)];
  const kind = draft.graph[setting.user.node]?.class_type;
  const peers = Object.values(draft.graph).filter(({ class_type }) => class_type === kind);
  if (value === undefined || peers.some(({ inputs }) => isLink(inputs[setting.user.input]))) return undefined;
  const group = draft.settings.filter(
    (other) => other.rule === rule && draft.graph[other.node]?.class_type === kind && draft.read(other) === before,
  );
  const isWhole = group.length === peers.filter(({ inputs }) => inputs[input] === before).length;
  if (!isWhole || group.length < 2 || group.length > MAX_GROUP) return undefined;
  if (!group.every((other) => draft.accepts(other, value))) return undefined;
  const [from, to] = [show(setting, before), show(setting, value)];
  const note = choose([
    `In every ${kind} node whose ${input} is ${from} at this point, set it to ${to}.`,
    `Each ${kind} node that has ${from} as its ${input} at this point gets ${to} instead.`,
    `Find all ${kind} nodes with ${input} ${from} at this point, and change that to ${to}.`,
    `Wherever the ${input} of any ${kind} node is ${from} at this point, make it ${to}.`,
  ]);
  return { note, edits: group.map((other) => write(other, value)) };
};

export const bypassNode: GraphKind = ({ graph, live, names, random }, choose) => {
  const candidates = Object.entries(graph).filter(([id, node]) => {
    const [input] = BYPASSES.get(node.class_type) ?? [];
    if (!input || !names.has(id) || !live.has(slotKey({ node: id, input }))) return false;
    return input === "image" || Math.abs(numberOf(graph, node, "strength_model")) > 0;
  });
  if (candidates.length === 0) return undefined;
  const [id, { class_type, inputs }] = pick(random, candidates);
  const edits = (listReaders(graph).get(id) ?? []).map(({ node, input }) => {
    const [, slot] = (graph[node] as GraphNode).inputs[input] as Link;
    return { node, input, value: inputs[BYPASSES.get(class_type)?.[slot] ?? ""] };
  });
  if (!edits.every(({ value }) => isLink(value))) return undefined;
  const name = names.get(id);
  const note = choose([
    `Bypass ${name}: whatever it feeds gets its input instead.`,
    `Skip ${name}, so that its input goes straight to whatever it feeds.`,
    `Take ${name} out, and join up the links around it.`,
    `Drop ${name}, and connect what fed it to all that it fed.`,
  ]);
  return { note, edits };
};

/** Suits any workflow that saves pictures or frames, even one with nothing to set. */
export const mirrorResult: GraphKind = ({ graph, live, names }, choose) => {
  const [node, saver] =
    Object.entries(graph).find(
      ([id, { class_type }]) =>
        /^(Save|CreateVideo)/.test(class_type) && names.has(id) && live.has(slotKey({ node: id, input: "images" })),
    ) ?? [];
  if (node === undefined) return undefined;
  let id = Object.keys(graph).length;
  while (Object.hasOwn(graph, id)) id++;
  const name = names.get(node);
  const note = choose([
    `Mirror the pictures left to right just before they go into ${name}.`,
    `Flip what goes into ${name}, so that left and right are swapped.`,
    `The result should face the other way: mirror it left to right on its way into ${name}.`,
    `Add a left-to-right flip as the last step before ${name}.`,
  ]);
  const edits = [
    { node: String(id), class_type: "ImageFlip", input: "image", value: saver?.inputs.images },
    { node: String(id), class_type: "ImageFlip", input: "flip_method", value: FLIPS.mirror },
    { node, input: "images", value: [String(id), 0] },
  ];
  return { note, edits };
};
