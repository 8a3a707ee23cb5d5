import type { Hub, TokenSource } from "../hub.ts";
import { RequestError } from "../request.ts";
import type { Reviewer } from "./check.ts";
import { type Merged, mergedSubmissions } from "./merged.ts";

/** The merged pull request that brought a file, if its author is the one whose folder the file is in. */
async function findAuthor({ github, repo }: Reviewer, { path, login }: Merged): Promise<URLSearchParams | undefined> {
  const { repos } = github.rest;
  const [commit] = (await repos.listCommits({ ...repo, path, per_page: 1 })).data;
  if (!commit) return undefined;
  const { data: pulls } = await repos.listPullRequestsAssociatedWithCommit({ ...repo, commit_sha: commit.sha });
  const pull = pulls.find(({ merged_at, user }) => merged_at && user?.login.toLowerCase() === login.toLowerCase());
  if (!pull?.user) return undefined;
  return new URLSearchParams({ author: pull.user.login, authorId: `${pull.user.id}`, pullRequest: `${pull.number}` });
}

/** Uploads every merged record that the hub lacks, so a later run makes up for one that failed. */
export async function publishMerged(
  reviewer: Reviewer,
  hub: Hub,
  tokenFor: TokenSource,
): Promise<{ urls: string[]; problems: string[] }> {
  const urls: string[] = [];
  const problems: string[] = [];
  for await (const merged of mergedSubmissions(reviewer.warn)) {
    const { path, login, record, isRescored } = merged;
    // No hub takes a retired suite's record, and that must not fail every later merge.
    if (!isRescored || (await hub.findDuplicate([record.id]))) continue;
    const credit = await findAuthor(reviewer, merged);
    try {
      if (credit) urls.push((await hub.upload(merged, tokenFor, credit)).url);
      else problems.push(`${path} did not come from a merged pull request by ${login}, so it is not uploaded.`);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      problems.push(`${path}: ${error.message}`);
    }
  }
  return { urls, problems };
}
