import type { Workflow } from "../moves.ts";
import { pick, type Random, shuffled } from "../random.ts";
import { type Change, type Classes, Draft } from "./draft.ts";
import { applyEdits } from "./edits.ts";
import {
  bypassNode,
  type Choose,
  copyValue,
  extendText,
  flipSwitch,
  mirrorResult,
  replaceWord,
  type SettingKind,
  setEvery,
  setValue,
  shiftValue,
  swapValues,
} from "./kinds.ts";

// A change to what this folder draws changes what a stored seed of horizon means.

export type Split = "test" | "train";

export interface ChangeOptions {
  count: number;
  random: Random;
  /** Holds new values to the bounds and the choices of the server's classes. */
  classes?: Classes;
  /** Keeps to the words of one split. */
  split?: Split;
  /** Each change gives one input a value that its note states, and reroutes nothing. */
  isPlain?: boolean;
  /** A node that nothing else tells from its like is named by its id. */
  mayUseIds?: boolean;
}

export interface Revision {
  /** In the order in which they apply. Fewer than were asked for, if the workflow has no more. */
  changes: Change[];
  changed: Workflow;
  /** The workflow with all changes but one. */
  without(index: number): Workflow;
}

const PLAIN_KINDS = [setValue, extendText, replaceWord];
const SIMPLE_KINDS = [...PLAIN_KINDS, shiftValue, flipSwitch];
const RELATIVE_KINDS = [copyValue, copyValue, swapValues, setEvery];
/** From this many changes on, notes depend on each other. */
const RELATIVE_FROM = 8;
const BYPASS_CHANCE = 0.1;

/** Picks from a list whose entries alternate between the test split and the training split. */
export function createChooser(random: Random, split?: Split): Choose {
  const foreign = split && { test: 1, train: 0 }[split];
  return (items) =>
    pick(
      random,
      items.filter((_item, index) => index % 2 !== foreign),
    );
}

function changeSetting(draft: Draft, kinds: SettingKind[], choose: Choose): boolean {
  const open = draft.settings.filter((setting) => !draft.isWritten(setting));
  while (open.length > 0) {
    const [setting] = open.splice(Math.floor(draft.random() * open.length), 1);
    for (const kind of shuffled(draft.random, kinds)) {
      const change = setting && kind(draft, setting, choose);
      if (change && draft.add(change)) return true;
    }
  }
  return false;
}

/** Draws changes from what a workflow has. Each one moves the picture, and its note names nodes as their owner would. */
export function drawChanges(workflow: Workflow, options: ChangeOptions): Revision {
  const { count, random, classes, split, isPlain, mayUseIds } = options;
  const draft = new Draft(workflow, random, classes, mayUseIds);
  const choose = createChooser(random, split);
  const plainKinds = count === 1 ? [setValue] : PLAIN_KINDS;
  const kinds = isPlain ? plainKinds : [...SIMPLE_KINDS, ...(count >= RELATIVE_FROM ? RELATIVE_KINDS : [])];
  const rewire = (kind: typeof bypassNode): boolean => {
    const change = isPlain ? undefined : kind(draft, choose);
    return change !== undefined && draft.add(change);
  };
  while (draft.changes.length < count) {
    if (random() < BYPASS_CHANCE && rewire(bypassNode)) continue;
    if (!changeSetting(draft, kinds, choose) && !rewire(bypassNode) && !rewire(mirrorResult)) break;
  }
  const { changes } = draft;
  const without = (index: number): Workflow =>
    applyEdits(
      workflow,
      changes.toSpliced(index, 1).flatMap(({ edits }) => edits),
    );
  return { changes, changed: draft.graph, without };
}

export function listNotes(changes: Pick<Change, "note">[]): string {
  return changes.map(({ note }, index) => `${index + 1}. ${note}`).join("\n");
}
