import { setTimeout as sleep } from "node:timers/promises";
import { getOctokit } from "@actions/github";
import { messageOf } from "../record/errors.ts";
import { plural } from "../record/text.ts";
import type { Warn } from "../store/results/files.ts";
import { SetupError } from "../system/errors.ts";
import { keepOutOfLog, quoted } from "../system/log.ts";
import { patientFetch } from "../system/patient-fetch.ts";
import { isWorthWaiting, type Refusal, throttleMs } from "./throttle.ts";

/** Long enough to send the largest record over a slow line. */
const TIMEOUT_MS = 120_000;

export type GitHub = ReturnType<typeof getOctokit>;
export type Repo = { owner: string; repo: string };

export class GitHubError extends SetupError {
  /** Undefined where GitHub did not judge the request: it gave no answer, or a rate limit. */
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message, { unavailable: true });
    this.status = status;
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): error is GitHubError {
  return error instanceof GitHubError && statuses.includes(error.status ?? 0);
}

/** Gives a reply only once all of it has come: Octokit takes a body that breaks off for an empty one. */
const fetchWhole: typeof fetch = async (url, init) => {
  const response = await patientFetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
  await response.clone().arrayBuffer();
  return response;
};

function refusalIn(error: unknown): Refusal | undefined {
  const { response } = error as { response?: { status: number; headers: Record<string, string> } };
  return response && { status: response.status, headers: new Headers(response.headers), message: messageOf(error) };
}

/** A client that waits out a short rate limit, and says so. It throws only GitHubErrors. */
export function connectGitHub(token: string, warn: Warn): GitHub {
  keepOutOfLog({ secrets: [token] });
  const github = getOctokit(token, { request: { fetch: fetchWhole } });
  let waitedMs = 0;
  github.hook.wrap("request", async (request, options) => {
    for (let retries = 0; ; retries++) {
      try {
        return await request(options);
      } catch (error) {
        const refusal = refusalIn(error);
        if (!refusal) throw new GitHubError(`Cannot reach GitHub (${quoted(messageOf(error))})`);
        const { status, message } = refusal;
        const waitMs = throttleMs(refusal, retries);
        if (waitMs === undefined) throw new GitHubError(`GitHub answered HTTP ${status}: ${quoted(message)}`, status);
        if (!isWorthWaiting(waitMs, retries, waitedMs)) {
          const minutes = plural(Math.max(1, Math.ceil(waitMs / 60_000)), "minute");
          throw new GitHubError(`GitHub's rate limit holds this token back. Try again in ${minutes}.`);
        }
        warn(`GitHub's rate limit is reached. Waiting ${plural(Math.ceil(waitMs / 1000), "second")}.`);
        waitedMs += waitMs;
        await sleep(waitMs);
      }
    }
  });
  return github;
}
