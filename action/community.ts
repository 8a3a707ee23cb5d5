import { setOutput } from "@actions/core";
import { context } from "@actions/github";
import { connectGitHub } from "../core/share/github.ts";
import { type Reviewer, reviewPullRequest } from "../core/share/review/check.ts";
import { publishMerged } from "../core/share/review/publish.ts";
import { reviewMarkdown } from "../core/share/review/verdict.ts";
import { SetupError } from "../core/system/errors.ts";
import { upsertComment, writeSummary } from "./github.ts";
import type { Inputs } from "./inputs.ts";
import { fail, progress, warn } from "./log.ts";

function createReviewer({ githubToken, hub }: Inputs): Reviewer {
  return { github: connectGitHub(githubToken, warn), repo: context.repo, hub, warn };
}

export async function check(inputs: Inputs): Promise<void> {
  const pull = context.payload.pull_request;
  if (!pull) throw new SetupError("`mode: community-check` runs on `pull_request`.");
  const review = await reviewPullRequest(createReviewer(inputs), pull.number);
  await writeSummary(await reviewMarkdown(review, inputs.hub));
  for (const problem of review.problems) fail(problem);
}

/** A fork can change what the first workflow does, so nothing of that run is believed: the review is made again. */
export async function comment(inputs: Inputs): Promise<void> {
  const run = context.payload.workflow_run;
  if (!run) throw new SetupError("`mode: community-comment` runs on `workflow_run`.");
  const reviewer = createReviewer(inputs);
  // The event names no pull request when it comes from a fork.
  const head = `${run.head_repository?.owner?.login}:${run.head_branch}`;
  const { data: open } = await reviewer.github.rest.pulls.list({ ...reviewer.repo, head, state: "open" });
  const pull = open.find((item) => item.head.sha === run.head_sha);
  if (!pull) return progress.say("The pull request has been closed or pushed to since.");
  const markdown = await reviewMarkdown(await reviewPullRequest(reviewer, pull.number), inputs.hub);
  await upsertComment(inputs.githubToken, pull.number, "submission", `${markdown}\n\nChecked at ${pull.head.sha}.`);
}

export async function publish(inputs: Inputs): Promise<void> {
  if (!inputs.hub)
    throw new SetupError("`mode: community-publish` needs the `hub` input. Set the repository variable ARENA_HUB_URL.");
  const { urls, problems } = await publishMerged(createReviewer(inputs), inputs.hub, inputs.tokenFor);
  for (const url of urls) progress.say(`On the hub: ${url}`);
  setOutput("submission-urls", JSON.stringify(urls));
  for (const problem of problems) fail(problem);
}
