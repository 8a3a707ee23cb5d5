import { getOctokit } from "@actions/github";
import { throttling } from "@octokit/plugin-throttling";
import { messageOf } from "../record/errors.ts";
import { plural } from "../record/text.ts";
import type { Warn } from "../store/results/files.ts";
import { keepOutOfLog, quoted } from "../system/log.ts";
import { patientFetch } from "../system/patient-fetch.ts";
import { RequestError } from "./request.ts";

/** Long enough to send the largest record over a slow line. */
const TIMEOUT_MS = 120_000;
/** How far a rate limit is waited out: at a time, for one request, and for all of a command's. */
const MAX_WAIT_S = 120;
const MAX_RETRIES = 5;
const MAX_TOTAL_WAIT_S = 600;

export type GitHub = ReturnType<typeof getOctokit>;
export type Repo = { owner: string; repo: string };

/** Gives a reply only once all of it has come: Octokit takes a body that breaks off for an empty one. */
const fetchWhole: typeof fetch = async (url, init) => {
  const response = await patientFetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) });
  await response.clone().arrayBuffer();
  return response;
};

/** A client that paces its writes as GitHub asks, and waits out a short rate limit. It throws only RequestErrors. */
export function connectGitHub(token: string, warn: Warn, apiUrl = process.env.GITHUB_API_URL): GitHub {
  keepOutOfLog({ secrets: [token] });
  let waitedS = 0;
  /** The wait that was too long, by the request that met it. */
  const refusedWaits = new WeakMap<object, number>();
  const shouldWait = (seconds: number, request: object, _client: unknown, retries: number): boolean => {
    if (seconds > MAX_WAIT_S || retries >= MAX_RETRIES || waitedS + seconds > MAX_TOTAL_WAIT_S) {
      refusedWaits.set(request, seconds);
      return false;
    }
    warn(`GitHub's rate limit is reached. Waiting ${plural(seconds, "second")}.`);
    waitedS += seconds;
    return true;
  };
  const options = {
    baseUrl: apiUrl || "https://api.github.com",
    request: { fetch: fetchWhole },
    throttle: { onRateLimit: shouldWait, onSecondaryRateLimit: shouldWait },
  };
  const github = getOctokit(token, options, throttling);
  github.hook.error("request", (error, request) => {
    const seconds = refusedWaits.get(request);
    if (seconds !== undefined) {
      const minutes = plural(Math.max(1, Math.ceil(seconds / 60)), "minute");
      throw new RequestError(`GitHub's rate limit holds this token back. Try again in ${minutes}.`);
    }
    const words = quoted(messageOf(error));
    const status = "response" in error ? error.response?.status : undefined;
    throw new RequestError(
      status ? `GitHub answered HTTP ${status}: ${words}` : `Cannot reach GitHub (${words})`,
      status,
    );
  });
  return github;
}
