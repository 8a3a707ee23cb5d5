import { summary } from "@actions/core";
import { context } from "@actions/github";
import { messageOf } from "../core/record/errors.ts";
import { connectGitHub } from "../core/share/github.ts";
import { isRefusal } from "../core/share/request.ts";
import { loggable } from "../core/system/log.ts";
import { warn } from "./log.ts";

/** GitHub's limits are 65,536 characters and 1 MiB; a character takes at most three bytes of UTF-8. */
const MAX_COMMENT = 65_000;
const MAX_SUMMARY = 340_000;

function cutToLimit(whole: string, limit: number): string {
  const markdown = loggable(whole);
  if (markdown.length <= limit) return markdown;
  return `${markdown.slice(0, markdown.lastIndexOf("\n", limit - 100))}\n\nCut short here. The whole report is in the results folder.\n`;
}

export async function writeSummary(markdown: string): Promise<void> {
  if (process.env.GITHUB_STEP_SUMMARY) await summary.addRaw(cutToLimit(markdown, MAX_SUMMARY), true).write();
}

/** Keeps one comment for each `topic` on a pull request, and updates it in place. */
export async function upsertComment(
  token: string,
  issue_number: number,
  topic: string,
  markdown: string,
): Promise<void> {
  const github = connectGitHub(token, warn);
  const { issues, users } = github.rest;
  const marker = `<!-- comfy-arena:${topic} -->`;
  const body = `${marker}\n${cutToLimit(markdown, MAX_COMMENT)}`;
  // A workflow's own token is no user's. Anybody can paste the marker, so the author counts too.
  const me = await users.getAuthenticated().then(
    ({ data }) => data.login,
    (error) => (isRefusal(error, 401, 403, 404) ? undefined : Promise.reject(error)),
  );
  const comments = await github.paginate(issues.listComments, { ...context.repo, issue_number, per_page: 100 });
  const own = comments.find(
    ({ body: text, user }) => text?.startsWith(marker) && (user?.type === "Bot" || user?.login === me),
  );
  if (own) await issues.updateComment({ ...context.repo, comment_id: own.id, body });
  else await issues.createComment({ ...context.repo, issue_number, body });
}

/** A result is no less true for want of a comment, so a failure here only warns. */
export async function commentOnPullRequest(token: string, topic: string, markdown: string): Promise<void> {
  const pull = context.payload.pull_request;
  if (!pull) return;
  await upsertComment(token, pull.number, topic, markdown).catch((error) => {
    const needs = " It needs `permissions: pull-requests: write`, which a fork's pull request does not get.";
    warn(`No comment was posted (${messageOf(error)}).${isRefusal(error, 403, 404) ? needs : ""}`);
  });
}
