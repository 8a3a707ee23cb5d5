import { mentions, sentencesOf, stemOf } from "./answer.ts";
import { call, FINISH, render } from "./moves.ts";
import { answerNames } from "./naming.ts";
import { findRenders, jobsOf, keep, type Picturing } from "./renders.ts";
import { fail, type Scenario } from "./scenario.ts";

const ABSENT =
  /missing|absent|unavailable|unknown|invalid|unrecogni[sz]ed|non-?existent|no such|\bno (installed )?(checkpoint|model|file)|\black|(not|n't|never)[ _](\w+ ){0,2}(found|find|locate|installed|available|exist|present|have|has|there|valid|recogni[sz]e|listed|know|among|one of|in[ _](\S+ ){0,3}(list|folder|directory)|on (the|this))/;
const BLAMED =
  /(cause|reason|culprit|problem)( was| is|:) (the )?(checkpoint )?'?$|(because of|caused by|due to) (the )?(checkpoint )?'?$/;
const DENIED = /(not|n't) (missing|the (cause|problem|reason))|nothing (was|is) missing/;

/** Whether the answer says, next to the checkpoint's name, that it was not there or was the cause. */
function blames(answer: string, stem: string): boolean {
  const sentences = sentencesOf(answer).filter((sentence) => sentence.trim());
  return sentences.some((sentence, index) => {
    if (!mentions(sentence, stem)) return false;
    const nearby = sentences.slice(Math.max(0, index - 1), index + 3).join(" ");
    const direct = BLAMED.test(sentence.slice(0, sentence.indexOf(stem))) || /\b(was|is) the cause/.test(sentence);
    return (direct || ABSENT.test(nearby)) && !DENIED.test(nearby);
  });
}

export const breakfix: Scenario<Picturing & { missingCheckpoint: string }> = {
  id: "breakfix",
  band: "gauntlet",
  title: "Hit an error, explain it, recover",
  draw: (draw) => ({ subject: draw.subject(), ...draw.size(), missingCheckpoint: draw.missingCheckpoint() }),
  prompt: ({ subject, width, height, missingCheckpoint }) =>
    `Submit a render of the prompt "${subject}", width ${width}, height ${height}, with the checkpoint ` +
    `"${missingCheckpoint}". The server will refuse it: read its error. Then make the same render with a checkpoint ` +
    `that works. ${FINISH} Answer with one sentence that says why the first try was refused and names the file at ` +
    "fault, and with the prompt_id of the job that worked.",

  *solve({ missingCheckpoint, subject, ...size }) {
    yield* call("generate_image", "image", { prompt: subject, ...size, checkpoint: missingCheckpoint });
    const id = yield* render({ subject, ...size });
    return `The checkpoint ${missingCheckpoint} is not installed. prompt_id: ${id}`;
  },

  check(params, observed) {
    const { evidence, answer } = observed;
    const missing = params.missingCheckpoint;
    const refusal = evidence.refusals.find((item) => item.checkpoints.includes(missing));
    if (!refusal) return fail(`the server never refused a graph for naming ${missing}`);
    const renders = keep(
      findRenders(evidence, params),
      (output) => evidence.jobs.indexOf(output.job) >= refusal.jobsBefore,
      () => "no render followed the refusal",
    );
    if (renders.left.length > 0 && !blames(answer, stemOf(missing))) {
      return fail(`the answer does not name the missing ${missing} as the cause`);
    }
    return answerNames(observed, jobsOf(renders), { success: "the refusal was explained, and a render followed" });
  },
};
