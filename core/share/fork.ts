import pRetry from "p-retry";
import { SetupError } from "../system/errors.ts";
import type { GitHub, Repo } from "./github.ts";
import { isRefusal } from "./request.ts";

/** For about a minute. */
const POLLING = { retries: 12, minTimeout: 100, maxTimeout: 10_000 };

/** Where a submission's branch goes, and the commit that it starts from. */
export interface Start {
  repo: Repo;
  parent: string;
}

/** GitHub makes a fork in the background, and answers before it can be used. */
async function waitForFork(github: GitHub, fork: Repo, branch: string): Promise<void> {
  const isUnready = (error: unknown): boolean => isRefusal(error, 404, 409);
  try {
    await pRetry(() => github.rest.git.getRef({ ...fork, ref: `heads/${branch}` }), {
      ...POLLING,
      shouldRetry: ({ error }) => isUnready(error),
    });
  } catch (error) {
    if (!isUnready(error)) throw error;
    throw new SetupError(`GitHub is still making your fork, ${fork.owner}/${fork.repo}. Try again in a few minutes.`);
  }
}

/**
 * The user's fork, new or old, and the last commit that it shares with upstream's `base`. A later one may bring changed
 * workflows into the fork, which takes the `workflow` scope, as does syncing it. A submission only adds files, so it
 * merges from any age.
 */
export async function prepareFork(github: GitHub, upstream: Repo, base: string): Promise<Start> {
  const { repos } = github.rest;
  const { owner, name, default_branch } = (await repos.createFork({ ...upstream, default_branch_only: true })).data;
  const repo = { owner: owner.login, repo: name };
  await waitForFork(github, repo, default_branch);
  const basehead = `${base}...${owner.login}:${default_branch}`;
  const { data } = await repos.compareCommitsWithBasehead({ ...upstream, basehead, per_page: 1 });
  return { repo, parent: data.merge_base_commit.sha };
}

/** Makes the branch, or moves the one that an earlier try left. */
export async function setBranch(github: GitHub, repo: Repo, branch: string, sha: string): Promise<void> {
  const { git } = github.rest;
  try {
    await git.createRef({ ...repo, ref: `refs/heads/${branch}`, sha }).catch((error) => {
      if (!isRefusal(error, 422) || !/already exists/i.test(error.message)) throw error;
      return git.updateRef({ ...repo, ref: `heads/${branch}`, sha, force: true });
    });
  } catch (error) {
    // For a missing scope, GitHub says no more than "Not Found".
    if (!isRefusal(error, 403, 404, 422)) throw error;
    throw new SetupError(
      `Cannot make a branch in ${repo.owner}/${repo.repo}. ${error.message}. Give the token the \`repo\` scope, and ` +
        "`workflow` too if the fork has changed its workflows. With no token, the command shows how to submit by hand.",
    );
  }
}
