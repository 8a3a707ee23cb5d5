import { type Verified, verifyUpload } from "../ranking/verify.ts";
import { messageOf } from "../record/errors.ts";
import { keyOf } from "../record/json.ts";
import { plural } from "../record/text.ts";
import { plain, table } from "../report/markdown.ts";
import { cohortLabel } from "../report/words.ts";
import { readAsUtf8, type Warn } from "../store/results/files.ts";
import type { Signing } from "../store/results/signing.ts";
import { SetupError } from "../system/errors.ts";
import { withoutBarred } from "./folder.ts";
import { prepareFork, setBranch } from "./fork.ts";
import { connectGitHub, type GitHub, type Repo } from "./github.ts";
import { isRefusal } from "./request.ts";

export const SUBMISSIONS_FOLDER = "submissions";
export const MAX_FILES = 100;

interface Offer extends Pick<Verified, "digest" | "trial"> {
  path: string;
}

export function repoOf(text: string | undefined): Repo {
  const [, owner, repo] = text?.match(/^(?:(?:https:\/\/)?github\.com\/)?([\w-]+)\/([\w.-]+?)(?:\.git)?\/?$/) ?? [];
  if (!owner || !repo)
    throw new SetupError("Name the repository that takes submissions: --repo OWNER/NAME, or ARENA_REPO.");
  return { owner, repo };
}

/** A folder's complete trials, and the records that are at fault. An incomplete trial could never be ranked. */
export async function listCompleteTrials(
  { signed, unsigned }: Signing,
  warn: Warn,
): Promise<{ offers: Offer[]; rejected: string[] }> {
  const offers: Offer[] = [];
  const rejected = [...unsigned];
  for (const { path } of withoutBarred(signed, warn)) {
    try {
      const { digest, trial } = await verifyUpload(await readAsUtf8(path));
      if (trial.complete) offers.push({ path, digest, trial });
      else warn(`${path} is left out: the trial is incomplete.`);
    } catch (error) {
      rejected.push(`${path} is left out: ${messageOf(error)}`);
    }
  }
  return { offers, rejected };
}

export function disclosure(offers: Offer[]): string[] {
  const all = (key: "gpu" | "checkpoint" | "comfyui"): string =>
    [...new Set(offers.flatMap(({ trial }) => trial.conditions[key] ?? []))].join(", ");
  return [
    "This will become public, under your GitHub name and for good:",
    ...offers.map(
      ({ path, trial }) => `  ${trial.model.name}: ${trial.total}/${trial.max}. ${cohortLabel(trial.cohort)}. ${path}`,
    ),
    `  Your device (${all("gpu")}), its memory, your ComfyUI's version (${all("comfyui")}) and checkpoint (${all("checkpoint")}).`,
    "  Every prompt, reply and tool result, which may list the names of your installed models. Read them in transcripts/.",
    ...(offers.some(({ trial }) => trial.cohort.folder)
      ? ["  The suite folder's messages and attached texts, and every graph that was submitted."]
      : []),
    "  No images, keys or paths.",
  ];
}

export function manualSteps(offers: Offer[], repo: string | undefined): string[] {
  return [
    "GITHUB_TOKEN is not set, so nothing was sent. To submit by hand:",
    `  1. Fork ${repo ?? "the Comfy Arena repository"} on GitHub.`,
    `  2. Add the ${plural(offers.length, "file")} above, unchanged, to ${SUBMISSIONS_FOLDER}/YOUR_GITHUB_LOGIN/ on a new branch.`,
    "  3. Open a pull request that changes nothing else.",
  ];
}

async function propose(github: GitHub, all: Offer[], upstream: Repo): Promise<string> {
  const { git, pulls, repos, users } = github.rest;
  const { login } = (await users.getAuthenticated()).data;
  const base = (await repos.get(upstream)).data.default_branch;
  const tip = (await git.getRef({ ...upstream, ref: `heads/${base}` })).data.object.sha;
  const treeOf = async (commit_sha: string): Promise<string> =>
    (await git.getCommit({ ...upstream, commit_sha })).data.tree.sha;
  const listing = await git.getTree({ ...upstream, tree_sha: await treeOf(tip), recursive: "1" });
  const merged = listing.data.tree.map(({ path }) => path);
  const pathOf = ({ digest }: Offer): string => `${SUBMISSIONS_FOLDER}/${login}/${digest.slice(0, 16)}.json`;
  const fresh = all.filter((offer) => !merged.includes(pathOf(offer)));
  const offers = fresh.slice(0, MAX_FILES);
  if (offers.length === 0) return "All of these have been merged already.";

  // Named after its content, so that a second try finds what the first has done.
  const branch = `results-${await keyOf(offers.map(({ digest }) => digest).sort())}`;
  const head = `${login}:${branch}`;
  const [open] = (await pulls.list({ ...upstream, head, state: "open" })).data;
  if (open) return `The pull request is open already: ${open.html_url}`;

  const isOwn = login.toLowerCase() === upstream.owner.toLowerCase();
  const { repo: fork, parent } = isOwn ? { repo: upstream, parent: tip } : await prepareFork(github, upstream, base);
  const tree = [];
  for (const offer of offers) {
    const content = (await readAsUtf8(offer.path)).toString("base64");
    const { sha } = (await git.createBlob({ ...fork, content, encoding: "base64" })).data;
    tree.push({ path: pathOf(offer), mode: "100644" as const, type: "blob" as const, sha });
  }
  const title = `Add ${plural(offers.length, "trial")} from ${login}`;
  const created = (await git.createTree({ ...fork, base_tree: await treeOf(parent), tree })).data.sha;
  const { sha } = (await git.createCommit({ ...fork, message: title, tree: created, parents: [parent] })).data;
  await setBranch(github, fork, branch, sha);
  const rows = offers.map(({ trial }) =>
    [trial.model.name, `${trial.total}/${trial.max}`, cohortLabel(trial.cohort), trial.conditions.gpu ?? ""].map(plain),
  );
  const body = table(["Model", "Total", "Cohort", "Device"], rows);
  const { html_url } = (await pulls.create({ ...upstream, title, head, base, body })).data;
  const rest = fresh.length - offers.length;
  return `Opened ${html_url}${rest > 0 ? `. Once it is merged, submit again for the other ${rest}.` : ""}`;
}

/** Forks, commits the records under the user's own folder, opens the pull request, and says what came of it. */
export function openPullRequest(
  offers: Offer[],
  upstream: Repo,
  token: string,
  warn: Warn,
  apiUrl?: string,
): Promise<string> {
  return propose(connectGitHub(token, warn, apiUrl), offers, upstream).catch((error) => {
    if (!isRefusal(error, 401, 403, 404)) throw error;
    throw new SetupError(
      `${error.message}. Check --repo, and that the token may fork it and open pull requests (public_repo).`,
    );
  });
}
