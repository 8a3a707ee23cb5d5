import { styleText } from "node:util";
import type { Verdict } from "../record/schema.ts";
import { cut, oneLine } from "../record/text.ts";
import { logLine } from "../system/log.ts";
import { formatDuration } from "./duration.ts";
import type { Place, Progress } from "./schedule.ts";

const COLOURS = {
  PASS: "green",
  PARTIAL: "yellow",
  FAIL: "red",
  ERROR: "magenta",
  NOT_OFFERED: "gray",
} as const satisfies Record<Verdict["verdict"], string>;
const CLEAR_LINE = "\r\x1b[2K";
/** Fewer are no pace: a model's first attempt is often far slower than its second. */
const ENOUGH_ATTEMPTS = 3;

export interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
  columns?: number;
}

/**
 * A line for each attempt and, on a terminal, a live line beneath them for what is under way. The time left is in that
 * live line, or else in each attempt's.
 */
export function printProgress(output: Output, warn?: (line: string) => void, now = Date.now): Progress {
  const live = Boolean(output.isTTY);
  const active = new Map<Place, number>();
  let [done, total, fewest] = [0, 0, 0];
  let ticker: NodeJS.Timeout | undefined;
  let secondsEach = 0;
  let plannedAt: number | undefined;
  const leftText = (): string => {
    const seconds = secondsEach * (fewest - done);
    if (done < ENOUGH_ATTEMPTS || seconds < 1) return "";
    return `${fewest < total ? "at least" : "about"} ${formatDuration(seconds)} left`;
  };
  const countText = (): string => (fewest < total ? `[${done} of up to ${total}]` : `[${done}/${total}]`);

  const status = (): string => {
    const doing = [...active].map(
      ([{ model, scenario }, since]) => `${model} ${scenario} ${Math.round((now() - since) / 1000)}s`,
    );
    if (doing.length === 0) return "";
    const parts = [leftText(), ...doing].filter(Boolean);
    return logLine(`${countText()} ${parts.join(" | ")}`).slice(0, (output.columns || 80) - 1);
  };
  const print = (text: string): void => {
    output.write(live ? `${CLEAR_LINE}${text}${status()}` : text);
  };

  return {
    say: (line) => print(`${logLine(line)}\n`),
    warn: (line) => (warn ? warn(line) : print(`Warning: ${logLine(line)}\n`)),
    planned(attempts, atFewest = attempts) {
      [total, fewest] = [attempts, atFewest];
      plannedAt ??= now();
    },
    started(place) {
      active.set(place, now());
      if (!live) return;
      ticker ??= setInterval(() => print(""), 1_000).unref();
      print("");
    },
    ended(place, attempt) {
      active.delete(place);
      if (active.size === 0) {
        clearInterval(ticker);
        ticker = undefined;
      }
      if (!attempt) return print("");
      done++;
      secondsEach = (now() - (plannedAt ?? 0)) / 1000 / done;
      const { verdict, reason } = attempt.result;
      const shown = live ? styleText(COLOURS[verdict], verdict.padEnd(7)) : verdict.padEnd(7);
      const why = verdict === "PASS" ? "" : `  ${cut(oneLine(reason), 200)}`;
      const where = `${logLine(place.model)} seed ${place.seed} ${place.scenario.padEnd(10)}`;
      const left = live ? "" : leftText();
      const after = left && `  (${left})`;
      print(`${countText()} ${where} ${shown} ${attempt.seconds.toFixed(1)}s${why}${after}\n`);
    },
  };
}
