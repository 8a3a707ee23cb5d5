import type { Trial } from "../../ranking/trial.ts";
import { marksOf, verifyUpload } from "../../ranking/verify.ts";
import { messageOf, RecordError } from "../../record/errors.ts";
import type { Warn } from "../../store/results/files.ts";
import { quoted } from "../../system/log.ts";
import type { GitHub, Repo } from "../github.ts";
import type { Hub } from "../hub.ts";
import { MAX_FILES, SUBMISSIONS_FOLDER } from "../pull-request.ts";
import { mergedSubmissions } from "./merged.ts";

export interface Review {
  problems: string[];
  trials: Trial[];
  /** Why the trials were not all looked for on the hub, if they were not. */
  unasked?: string | undefined;
}

export interface Reviewer {
  github: GitHub;
  repo: Repo;
  hub: Hub | undefined;
  warn: Warn;
}

function explainMisplacement(
  { filename, status }: { filename: string; status: string },
  login: string,
): string | undefined {
  if (status !== "added") return `it is ${status}; a submission may only add new files`;
  const [top, folder, name = "", ...deeper] = filename.split("/");
  if (top !== SUBMISSIONS_FOLDER || folder?.toLowerCase() !== login.toLowerCase() || deeper.length > 0) {
    return `it is not directly in ${SUBMISSIONS_FOLDER}/${login}/`;
  }
  // Everybody has to be able to check it out, on Windows too.
  const isPortable = /^[a-z0-9][a-z0-9_-]{0,99}\.json$/.test(name) && !/^(con|prn|aux|nul|com\d|lpt\d)\./.test(name);
  return isPortable ? undefined : "its name must be lower-case letters, digits, - or _, and end in .json";
}

const NO_HUB =
  "This job was given no hub, so it did not look for duplicates there. A fork's pull request gets no repository variables.";

async function findDuplicateOnHub({ hub }: Reviewer, marks: string[], review: Review): Promise<string | undefined> {
  if (!hub || review.unasked) return undefined;
  try {
    const id = await hub.findDuplicate(marks);
    return id && `submission ${quoted(id).slice(0, 16)} on the hub`;
  } catch (error) {
    // The hub refuses a duplicate itself after the merge, so its being down need not block anybody.
    review.unasked = `The hub could not be asked for duplicates. ${messageOf(error)}`;
    return undefined;
  }
}

/** Judges a pull request by its files, which are read as data through the API. Nothing of it is checked out or run. */
export async function reviewPullRequest(reviewer: Reviewer, pull_number: number): Promise<Review> {
  const { github, repo } = reviewer;
  const { user, changed_files } = (await github.rest.pulls.get({ ...repo, pull_number })).data;
  if (changed_files > MAX_FILES || changed_files === 0)
    return { problems: [`A submission adds 1 to ${MAX_FILES} files.`], trials: [] };
  const { data: files } = await github.rest.pulls.listFiles({ ...repo, pull_number, per_page: MAX_FILES });

  const owners = new Map<string, string>();
  for await (const { record, path } of mergedSubmissions(reviewer.warn)) {
    for (const mark of marksOf(record)) owners.set(mark, path);
  }
  const review: Review = { problems: [], trials: [], unasked: reviewer.hub ? undefined : NO_HUB };
  const judge = async (file: (typeof files)[number]): Promise<string | undefined> => {
    const misplaced = explainMisplacement(file, user.login);
    if (misplaced) return misplaced;
    const { content } = (await github.rest.git.getBlob({ ...repo, file_sha: file.sha ?? "" })).data;
    const { record, trial } = await verifyUpload(Buffer.from(content, "base64"));
    if (!trial.complete) return "the trial is incomplete, so it could never be ranked";
    const marks = marksOf(record);
    const twin =
      marks.map((mark) => owners.get(mark)).find(Boolean) ?? (await findDuplicateOnHub(reviewer, marks, review));
    if (twin) return `it is a duplicate of ${twin}`;
    for (const mark of marks) owners.set(mark, file.filename);
    review.trials.push(trial);
    return undefined;
  };
  for (const file of files) {
    const problem = await judge(file).catch((error) =>
      error instanceof RecordError ? error.message : Promise.reject(error),
    );
    if (problem) review.problems.push(`${file.filename}: ${problem}.`);
  }
  if (review.unasked) reviewer.warn(review.unasked);
  return review;
}
