import { type AskedPicture, MAX_CLIP_FRAMES } from "../../../../core/record/schema.ts";
import { oneLine, plural } from "../../../../core/record/text.ts";
import { describeClipMismatch } from "../../../../core/tasks/picture-checks/clips.ts";
import { type Pair, picturesByTurn, type TurnPictures } from "../../../../core/tasks/picture-checks/pairs.ts";
import { distanceText } from "../../../../core/tasks/picture-checks/tolerance.ts";
import type { AttemptView } from "../site.ts";
import type { Element } from "./basics.tsx";
import { sizeText } from "./evidence.tsx";

type FindFile = AttemptView["findFile"];

/** `absence` stands in for a picture that is not there. */
function Frame({
  url,
  label,
  note,
  absence,
}: {
  url?: string;
  label: string;
  note: string;
  absence?: string;
}): Element {
  return (
    <figure>
      {url ? (
        <a href={url}>
          <img src={url} alt={label} loading="lazy" />
        </a>
      ) : (
        absence && <div class="absent">{absence}</div>
      )}
      <figcaption>
        <b>{label}</b> {note}
      </figcaption>
    </figure>
  );
}

function describePicture(picture: AskedPicture): string {
  const { frames, clip } = picture;
  const length = frames === undefined ? [] : [plural(frames, "frame")];
  const facts = clip ? [`${clip.fps} a second`, `.${clip.format}`, clip.sound ? "with sound" : "no sound"] : [];
  return oneLine([sizeText(picture), ...length, ...facts].join(", "));
}

/** The address of a picture that the folder has. Of a clip, that of one frame: undefined past its end. */
function findUrl(picture: AskedPicture | undefined, findFile: FindFile, frame = 0): string | undefined {
  const file = picture && findFile?.(picture);
  if (!file || picture.frames === undefined) return file && `/pictures/${file}`;
  return frame < picture.frames ? `/pictures/${file}?frame=${frame}` : undefined;
}

function SavedPicture(props: { picture?: AskedPicture; label: string; findFile: FindFile; frame?: number }): Element {
  const { picture, label, findFile, frame } = props;
  const absence = picture ? "This picture is not in the folder." : "None";
  const note = picture ? describePicture(picture) : "none";
  return <Frame url={findUrl(picture, findFile, frame)} label={label} note={note} absence={findFile && absence} />;
}

function differenceNote({ made, asked, distance, match }: Pair): string {
  if (!made || !asked) return made ? "it was not asked for" : "nothing was saved for it";
  if (sizeText(made) !== sizeText(asked)) return "the sizes differ";
  const mismatch = describeClipMismatch(made, asked);
  if (mismatch) return oneLine(`the model's ${mismatch}`);
  if (!distance) return "it is nearer to another reference";
  if (distance.largest === 0) return "none: the pixels are the same";
  if (match === "computation") return "only the server's noise: the computation is the same";
  const where = distance.frame === undefined ? "" : `, and most in frame ${distance.frame + 1}, which is shown`;
  return `${match ? "within the tolerance" : "too far"}: ${distanceText(distance)}, of 255${where}`;
}

function findDifference({ made, asked }: Pair, findFile: FindFile, frame: number): string | undefined {
  if (!made || !asked || sizeText(made) !== sizeText(asked)) return undefined;
  const [one, other] = [findFile?.(made), findFile?.(asked)];
  if (!one || !other || frame >= Math.min(asked.frames ?? 1, made.frames ?? Number.POSITIVE_INFINITY)) return undefined;
  const isClip = made.frames !== undefined || asked.frames !== undefined;
  return `/difference/${one}/${other}${isClip ? `?frame=${frame}` : ""}`;
}

function AllFrames({ pair, findFile }: { pair: Pair; findFile: FindFile }): Element | null {
  const clips = [pair.made, pair.asked];
  const length = Math.min(
    MAX_CLIP_FRAMES,
    Math.max(...clips.map((clip) => (clip && findFile?.(clip) && clip.frames) || 0)),
  );
  if (length < 2) return null;
  const showFrame = (frame: number): Element[] => {
    const urls = [...clips.map((clip) => findUrl(clip, findFile, frame)), findDifference(pair, findFile, frame)];
    return urls.map((url) => <Frame url={url} label={`Frame ${frame + 1}`} note="" absence="None" />);
  };
  return (
    <details>
      <summary>All {length} frames: the model's, the reference's, and their difference</summary>
      {Array.from({ length }, (_, frame) => (
        <div class="pictures">{showFrame(frame)}</div>
      ))}
    </details>
  );
}

function PictureComparison({ pair, findFile }: { pair: Pair; findFile: FindFile }): Element {
  const { made, asked, distance } = pair;
  const frame = distance?.frame ?? 0;
  const noun = made?.clip ? "clip" : "picture";
  return (
    <>
      <div class="pictures">
        <SavedPicture picture={made} label={`The model's ${noun}`} findFile={findFile} frame={frame} />
        <SavedPicture picture={asked} label="The reference" findFile={findFile} frame={frame} />
        <Frame
          url={findDifference(pair, findFile, frame)}
          label="Their difference"
          note={differenceNote(pair)}
          absence={findFile && "Nothing to compare"}
        />
      </div>
      <AllFrames pair={pair} findFile={findFile} />
    </>
  );
}

function sourceText({ job, isNamed, pairs }: TurnPictures): string {
  if (pairs.length === 0) return "No picture is asked for: the task cannot be done on this server.";
  if (!job) return "The model saved no picture.";
  return isNamed
    ? `From job ${job.id}, which the answer names.`
    : `The answer names no job of this attempt. These are from its last, ${job.id}.`;
}

export function Pictures({ attempt, findFile }: AttemptView): Element | null {
  const turns = picturesByTurn(attempt);
  if (turns.length === 0) return null;
  const given = attempt.evidence.pictures?.given ?? [];
  return (
    <>
      <h2>Pictures</h2>
      <p class="muted">
        {findFile
          ? "A difference is black where the pixels are equal, and scaled so that its largest value is the brightest."
          : "Pictures are never uploaded, so these are the measurements alone. comfy-arena view shows the pictures to whoever ran the trial."}
      </p>
      {turns.map((turn, index) => (
        <>
          {turns.length > 1 && <h3>Turn {index + 1}</h3>}
          <small>{oneLine(sourceText(turn))}</small>
          {turn.pairs.map((pair) => (
            <PictureComparison pair={pair} findFile={findFile} />
          ))}
        </>
      ))}
      {findFile && given.some(findFile) && (
        <details>
          <summary>The pictures that the task gave</summary>
          <div class="pictures">
            {given.map((picture) => (
              <SavedPicture picture={picture} label={oneLine(picture.name)} findFile={findFile} />
            ))}
          </div>
        </details>
      )}
    </>
  );
}
