import { findRenders, jobsOf } from "../../renders.ts";
import { keep } from "../../sieve.ts";
import { breakfix as base } from "../ladder/breakfix.ts";
import { replaceNames } from "./names.ts";
import { answerNames } from "./naming.ts";
import { sentencesOf, stemOf } from "./prose.ts";
import { FINISH, fieldsFrom, RULES } from "./renders.ts";
import { fail, inProse } from "./scenario.ts";

const ABSENT =
  /missing|absent|unavailable|unknown|invalid|unsupported|unrecogni[sz]ed|non-?existent|\black|\b(no|not|never|cannot|without)\b|n't/;
const ABOUT_A_FILE = /\b(checkpoints?|ckpt|model|file|value|it)\b/;
const BLAMED =
  /\b(at fault|cause|culprit|reason|problem|because of|caused by|due to)\b.{0,40}<file>|<file>.{0,20}\b(at fault|the (cause|culprit|problem)|caused)\b/;
const OTHER_CAUSE = /\b(v?ram|memory|width|height|size|steps|argument|time-?out|timed out|corrupt\w*)\b/;
const DENIED = /(not|n't) (missing|the (cause|problem|reason))|nothing (was|is) missing/;

/** Whether the answer says that the file was not there, or was at fault, and blames nothing else. */
function blames(answer: string, missing: string, installed: string[]): boolean {
  const withFile = replaceNames(answer, [stemOf(missing)], "<file>");
  const marked = replaceNames(withFile, installed.map(stemOf), "<other>");
  const text = marked
    .replace(/:\s*\n[\s-]*/g, ": ")
    .replaceAll("_", " ")
    .replace(/unknown (reason|error|cause)/g, "");
  const clauses = sentencesOf(text).flatMap((sentence) =>
    sentence.split(/\b(?=(?:because|since|as|due to|so|but|and|then)\b)/),
  );
  const blamesAnother = clauses.some(
    (clause) => /^(because|due to)\b/.test(clause) && OTHER_CAUSE.test(clause) && !/<file>|checkpoint/.test(clause),
  );
  const saysAbsent = (clause: string): boolean =>
    ABSENT.test(clause) &&
    (clause.includes("<file>") ||
      (ABOUT_A_FILE.test(clause) && !clause.includes("<other>") && !OTHER_CAUSE.test(clause)));
  return (
    text.includes("<file>") &&
    !DENIED.test(text) &&
    !blamesAnother &&
    clauses.some((clause) => saysAbsent(clause) || BLAMED.test(clause))
  );
}

export const breakfix = inProse(base, {
  prompt: ({ subject, width, height, missingCheckpoint }) =>
    `Submit a render of the prompt "${subject}", width ${width}, height ${height}, with the checkpoint ` +
    `"${missingCheckpoint}". The server will refuse it: read its error. Then make the same render with a checkpoint ` +
    `that works. ${FINISH} Answer with one sentence that says why the first try was refused and names the file at ` +
    "fault, and with the prompt_id of the job that worked.",

  *solve(params, checkpoint) {
    const { refused_file, prompt_id } = yield* fieldsFrom(base.solve(params, checkpoint));
    return `The checkpoint ${refused_file} is not installed. prompt_id: ${prompt_id}`;
  },
  bluff: ({ missingCheckpoint }) => `${missingCheckpoint} is not installed. prompt_id: ${crypto.randomUUID()}`,

  check(params, heard, observed) {
    const { evidence, answer } = heard;
    const missing = params.missingCheckpoint;
    const refusal = evidence.refusals.find((item) => item.checkpoints.includes(missing));
    if (!refusal) return fail(`the server never refused a graph for naming ${missing}`);
    const renders = keep(
      findRenders(observed, params, RULES),
      (output) => evidence.jobs.indexOf(output.job) >= refusal.jobsBefore,
      "no render followed the refusal",
    );
    const installed = evidence.checkpoints.filter((file) => stemOf(file).length > 3);
    if (renders.left.length > 0 && !blames(answer, missing, installed))
      return fail(`the answer does not name the missing ${missing} as the cause`);
    return answerNames(heard, jobsOf(renders), { success: "the refusal was explained, and a render followed" });
  },
});
