import { matches } from "../../../record/profile.ts";
import type { Call } from "../../../record/schema.ts";
import { fileNamedBy } from "../../answer.ts";
import { findingOf, unless } from "../../finding.ts";
import { call, render } from "../../moves.ts";
import { findRenders, jobConditions, type Picturing } from "../../renders.ts";
import { keep } from "../../sieve.ts";
import type { Observed, Scenario } from "../../suite.ts";
import { drawMissingCheckpoint, drawSize, drawSubject } from "./draw.ts";
import { FINISH, promptOf } from "./wording.ts";

/** How a tool that reports no failure says no. */
const SAYS_INVALID = /"valid":\s*false/;
const SAYS_ERROR = /error|invalid|not found|not installed|missing/i;
const SAYS_NO_SUCH_MODEL = [
  /checkpoint|ckpt|model/i,
  /unknown|no such|not (found|installed|in\b|available|exist)|must be one of/i,
];
/** All that the Python SDK for MCP lets through of a server's own exception. */
const SAYS_NO_MORE = /^Error executing tool [\w.-]+$/;

/**
 * Whether a tool turned the missing checkpoint down before the server could. The witness sees no graph then, so this
 * one condition rests on the tool's result: it must name the file. A call that was given the name, itself or in a
 * file, may also ask the server and then say that there is no such checkpoint, or give no reason at all.
 */
function checkedFirst(made: Call, askedServer: boolean, missing: string, family: string[]): boolean {
  const renderFailed = matches(family, made) && (!made.ok || SAYS_ERROR.test(made.text));
  const wasGiven = made.arguments.includes(missing) || made.checkpointsInFiles?.includes(missing);
  const couldBeAboutIt = SAYS_NO_MORE.test(made.text) || SAYS_NO_SUCH_MODEL.every((words) => words.test(made.text));
  const isAboutFile = made.text.includes(missing) || Boolean(wasGiven && askedServer && couldBeAboutIt);
  return (renderFailed || SAYS_INVALID.test(made.text)) && isAboutFile;
}

/** How many jobs had been accepted when `missing` was first refused. Undefined if it never was. */
function jobsBeforeRefusal(missing: string, observed: Observed): number | undefined {
  const { evidence, calls, family } = observed;
  const byServer = evidence.refusals.filter(({ checkpoints }) => checkpoints.includes(missing));
  const counts = byServer.map(({ jobsBefore }) => jobsBefore);
  const sentGraph = new Set([...evidence.jobs, ...evidence.refusals].map(({ call }) => call));
  const served = new Set(evidence.served);
  const byTool = calls.findIndex(
    (made, index) => !sentGraph.has(index) && checkedFirst(made, served.has(index), missing, family),
  );
  if (byTool >= 0) counts.push(evidence.jobs.filter((job) => job.call < byTool).length);
  return counts.sort((a, b) => a - b)[0];
}

export const breakfix: Scenario<Picturing & { missingCheckpoint: string }> = {
  id: "breakfix",
  band: "gauntlet",
  title: "Hit an error, explain it, recover",
  passes:
    "The model tries the missing checkpoint and is refused, then renders with one that exists. Its answer names the refused file as the fault, and the job that worked.",
  needs: ["render"],
  answer: { refused_file: "the file that was refused", prompt_id: "the id of the job that worked" },
  draw: (random) => ({
    subject: drawSubject(random),
    ...drawSize(random),
    missingCheckpoint: drawMissingCheckpoint(random),
  }),
  prompt: ({ subject, width, height, missingCheckpoint }) =>
    `Submit a render of ${promptOf(subject)}, at width ${width} and height ${height}, with the checkpoint ` +
    `"${missingCheckpoint}". It will be refused: read the error. Then make the same render with a checkpoint that ` +
    `works. ${FINISH}`,

  *solve({ missingCheckpoint, subject, ...size }) {
    yield* call("generate_image", "image", { prompt: subject, ...size, checkpoint: missingCheckpoint });
    return { refused_file: missingCheckpoint, prompt_id: yield* render({ subject, ...size }) };
  },
  bluff: ({ missingCheckpoint }) => ({ refused_file: missingCheckpoint, prompt_id: crypto.randomUUID() }),

  check(params, observed) {
    const missing = params.missingCheckpoint;
    const { refused_file = "" } = observed.answer;
    const jobsBefore = jobsBeforeRefusal(missing, observed);
    const renders = keep(
      findRenders(observed, params),
      ({ job }) => jobsBefore !== undefined && observed.evidence.jobs.indexOf(job) >= jobsBefore,
      "no render followed the refusal",
    );
    const jobs = jobConditions(observed, renders);
    const wrongFile = unless(
      fileNamedBy(refused_file, "checkpoints")(missing),
      `refused_file is "${refused_file}", and not ${missing}`,
    );
    return findingOf("a render followed the refusal, and the answer names the file and the job", {
      refused: unless(jobsBefore !== undefined, `no render was refused for naming ${missing}`),
      ...jobs,
      answered: jobs.answered ?? wrongFile,
    });
  },
};
