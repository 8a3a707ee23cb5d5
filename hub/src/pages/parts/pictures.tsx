import type { Picture } from "../../../../core/record/schema.ts";
import { oneLine } from "../../../../core/record/text.ts";
import { type Pair, picturesByTurn, type TurnPictures } from "../../../../core/tasks/picture-checks/pairs.ts";
import { distanceText } from "../../../../core/tasks/picture-checks/tolerance.ts";
import type { AttemptView } from "../site.ts";
import type { Element } from "./basics.tsx";
import { sizeText } from "./evidence.tsx";

type PictureUrls = AttemptView["pictures"];

/** `absence` stands in for a picture that is not there. */
function Frame({ url, label, note, absence }: { url?: string; label: string; note: string; absence: string }): Element {
  return (
    <figure>
      {url ? (
        <a href={url}>
          <img src={url} alt={label} />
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

function SavedPicture({
  picture,
  label,
  urls,
}: {
  picture: Picture | undefined;
  label: string;
  urls: PictureUrls;
}): Element {
  const absence = picture ? "This picture is not in the folder." : "None";
  const note = picture ? sizeText(picture) : "none";
  return <Frame url={picture && urls?.urlOf(picture)} label={label} note={note} absence={urls ? absence : ""} />;
}

function differenceNote({ made, asked, distance, match }: Pair): string {
  if (!made || !asked) return made ? "it was not asked for" : "nothing was saved for it";
  if (sizeText(made) !== sizeText(asked)) return "the sizes differ";
  if (!distance) return "it is nearer to another reference";
  if (distance.largest === 0) return "none: the pixels are the same";
  if (match === "computation") return "only the server's noise: the computation is the same";
  return `${match ? "within the tolerance" : "too far"}: ${distanceText(distance)}, of 255`;
}

function PictureComparison({ pair, urls }: { pair: Pair; urls: PictureUrls }): Element {
  const { made, asked } = pair;
  const url = made && asked && sizeText(made) === sizeText(asked) ? urls?.differenceUrl(made, asked) : undefined;
  return (
    <div class="pictures">
      <SavedPicture picture={made} label="The model's picture" urls={urls} />
      <SavedPicture picture={asked} label="The reference" urls={urls} />
      <Frame
        url={url}
        label="Their difference"
        note={differenceNote(pair)}
        absence={urls ? "Nothing to compare" : ""}
      />
    </div>
  );
}

function sourceText({ job, isNamed, pairs }: TurnPictures): string {
  if (pairs.length === 0) return "No picture is asked for: the task cannot be done on this server.";
  if (!job) return "The model saved no picture.";
  return isNamed
    ? `From job ${job.id}, which the answer names.`
    : `The answer names no job of this attempt. These are from its last, ${job.id}.`;
}

export function Pictures({ attempt, pictures: urls }: AttemptView): Element | null {
  const turns = picturesByTurn(attempt);
  if (turns.length === 0) return null;
  const given = attempt.evidence.pictures?.given ?? [];
  return (
    <>
      <h2>Pictures</h2>
      <p class="muted">
        {urls
          ? "A difference is black where the pixels are equal, and scaled so that its largest value is the brightest."
          : "Pictures are never uploaded, so these are the measurements alone. comfy-arena view shows the pictures to whoever ran the trial."}
      </p>
      {turns.map((turn, index) => (
        <>
          {turns.length > 1 && <h3>Turn {index + 1}</h3>}
          <small>{oneLine(sourceText(turn))}</small>
          {turn.pairs.map((pair) => (
            <PictureComparison pair={pair} urls={urls} />
          ))}
        </>
      ))}
      {urls && given.some((picture) => urls.urlOf(picture)) && (
        <details>
          <summary>The pictures that the task gave</summary>
          <div class="pictures">
            {given.map((picture) => (
              <SavedPicture picture={picture} label={oneLine(picture.name)} urls={urls} />
            ))}
          </div>
        </details>
      )}
    </>
  );
}
