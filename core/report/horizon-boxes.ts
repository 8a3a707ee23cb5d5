import { sum } from "../ranking/stats.ts";
import { type Box, column, type Label, row, text } from "./boxes.ts";
import type { Poster, PosterRow } from "./poster.ts";
import type { Theme } from "./theme.ts";

// The leaderboard's parts for a suite with tracks: each row's horizon, and a bar chart of success against size.

export const HORIZON_WIDTH = 150;
const BAR = { width: 16, height: 34 };
const BAR_GAP = 2;
const TRACK_GAP = 14;

function measureTrack(sizes: number[]): number {
  return sizes.length * (BAR.width + BAR_GAP) - BAR_GAP;
}

export function measureTracks({ tracks }: Poster): number {
  return sum(tracks.map(({ sizes }) => measureTrack(sizes))) + (tracks.length - 1) * TRACK_GAP;
}

function centred(label: Omit<Label, "anchor">, width: number, height: number): Box {
  return text({ ...label, anchor: "middle" }, { width, height });
}

export function trackHeadings({ tracks, columns }: Poster, theme: Theme): Box {
  let place = 0;
  const sizeLabel = (size: number): Box => {
    const suspect = columns[place++]?.suspect;
    const label = { text: `${size}${suspect ? "*" : ""}`, size: 9, fill: suspect ? theme.warning : theme.muted };
    return centred(label, BAR.width, 14);
  };
  const headings = tracks.map(({ name, sizes }) =>
    column(
      { marginLeft: name === tracks[0]?.name ? 0 : TRACK_GAP },
      centred({ text: name, size: 13, bold: true, fill: theme.text }, measureTrack(sizes), 20),
      row({ gap: BAR_GAP }, ...sizes.map(sizeLabel)),
    ),
  );
  const horizon = column(
    {},
    centred({ text: "horizon", size: 13, bold: true, fill: theme.text }, HORIZON_WIDTH, 20),
    centred({ text: "size of job it gets right", size: 9, fill: theme.muted }, HORIZON_WIDTH, 14),
  );
  return row({ alignItems: "flex-end" }, horizon, ...headings);
}

export function horizonFigure({ horizon, isScripted }: PosterRow, theme: Theme): Box {
  const { text: size = "", range = "" } = horizon ?? {};
  const fill = isScripted ? theme.muted : theme.accent;
  return column(
    { marginLeft: "auto" },
    centred({ text: size, size: /\s/.test(size) ? 16 : 20, bold: true, fill }, HORIZON_WIDTH, 22),
    range !== "" && centred({ text: range, size: 10.5, fill: theme.muted }, HORIZON_WIDTH, 15),
  );
}

function bar({ success }: PosterRow["cells"][number], theme: Theme): Box {
  if (!success) return row({ width: BAR.width, height: 2, backgroundColor: theme.line });
  const passed = Math.round(success.passed * BAR.height);
  const partly = Math.round(success.share * BAR.height) - passed;
  return column(
    { ...BAR, justifyContent: "flex-end", backgroundColor: theme.fail },
    partly > 0 && row({ height: partly, backgroundColor: theme.partial }),
    passed > 0 && row({ height: passed, backgroundColor: theme.pass }),
  );
}

export function trackPlots({ cells }: PosterRow, { tracks }: Poster, theme: Theme): Box {
  const bars = cells.map((cell) => bar(cell, theme));
  const plots = tracks.map(({ sizes }) =>
    row({ gap: BAR_GAP, alignItems: "flex-end" }, ...bars.splice(0, sizes.length)),
  );
  return row({ gap: TRACK_GAP, height: BAR.height }, ...plots);
}
