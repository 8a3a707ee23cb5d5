import type { Submitted } from "../folder.ts";
import { type Hub, HubError, type TokenSource } from "../hub.ts";
import type { Reviewer } from "./check.ts";
import { type Merged, mergedSubmissions } from "./merged.ts";

type Published = Pick<Submitted, "sent" | "problems">;

/** The merged pull request that brought a file, if its author is the one whose folder the file is in. */
async function findAuthor(
  { github, repo }: Reviewer,
  { repoPath, login }: Merged,
): Promise<Record<string, string> | undefined> {
  const [commit] = (await github.rest.repos.listCommits({ ...repo, path: repoPath, per_page: 1 })).data;
  const pulls = commit
    ? (await github.rest.repos.listPullRequestsAssociatedWithCommit({ ...repo, commit_sha: commit.sha })).data
    : [];
  const pull = pulls.find(({ merged_at, user }) => merged_at && user?.login.toLowerCase() === login.toLowerCase());
  return pull?.user
    ? { author: pull.user.login, authorId: String(pull.user.id), pullRequest: String(pull.number) }
    : undefined;
}

/** Uploads every merged record that the hub lacks, so a later run makes up for one that failed. */
export async function publishMerged(reviewer: Reviewer, hub: Hub, tokenFor: TokenSource): Promise<Published> {
  const submitted: Published = { sent: [], problems: [] };
  for await (const merged of mergedSubmissions(reviewer.checkout, reviewer.warn)) {
    const { path, repoPath, digest, record, isRescored } = merged;
    // No hub takes a retired suite's record, and that must not fail every later merge.
    if (!isRescored) continue;
    if (await hub.findDuplicate([record.id])) continue;
    const credit = await findAuthor(reviewer, merged);
    if (!credit) {
      submitted.problems.push(
        `${repoPath} did not come from a merged pull request by ${merged.login}, so it is not uploaded.`,
      );
      continue;
    }
    try {
      submitted.sent.push({ path, digest, id: record.id, ...(await hub.upload(merged, tokenFor, credit)) });
    } catch (error) {
      if (!(error instanceof HubError)) throw error;
      submitted.problems.push(`${repoPath}: ${error.message}`);
    }
  }
  return submitted;
}
