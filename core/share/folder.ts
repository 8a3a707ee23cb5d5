import { messageOf } from "../record/errors.ts";
import { plural } from "../record/text.ts";
import type { Warn } from "../store/results/files.ts";
import type { Signed, Signing } from "../store/results/signing.ts";
import { SetupError } from "../system/errors.ts";
import type { Hub, Receipt, TokenSource } from "./hub.ts";
import { RequestError } from "./request.ts";

export interface Submitted {
  sent: (Signed & Receipt)[];
  /** To tell, but no failure: the sender can do nothing about these, and the folder sends them every time. */
  hidden: string[];
  /** Records that are themselves at fault, or could not be signed. */
  rejected: string[];
  /** What is the hub's or the token's doing, so that a later try may succeed. */
  problems: string[];
}

/** The statuses by which a hub, or a proxy before it, refuses one record. */
const REFUSALS = [400, 409, 413, 422];

/** One large record can break a connection or a worker too, so it takes a second to show that the hub is down. */
function mayBeTheRecord(error: unknown): boolean {
  return error instanceof RequestError && (error.status === undefined || error.status >= 500);
}

/** The envelopes that a hub may take. `tell` gets the reason for each of the others. */
export function withoutBarred(signed: Signed[], tell: Warn): Signed[] {
  for (const { path, barred } of signed) if (barred) tell(`${path} is left out: ${barred}`);
  return signed.filter(({ barred }) => !barred);
}

/** Uploads a folder's envelopes. One that fails does not hold up the others. */
export async function uploadSigned(
  out: string,
  { signed, unsigned }: Signing,
  hub: Hub,
  tokenFor: TokenSource,
): Promise<Submitted> {
  const submitted: Submitted = { sent: [], hidden: [], rejected: [...unsigned], problems: [] };
  const current = withoutBarred(signed, (line) => submitted.hidden.push(line));

  let lastOutage: number | undefined;
  for (const [index, record] of current.entries()) {
    try {
      submitted.sent.push({ ...record, ...(await hub.upload(record, tokenFor)) });
    } catch (error) {
      const line = `${record.path}: ${messageOf(error)}`;
      const { code, status = 0 } = error instanceof RequestError ? error : {};
      const left = current.length - index;
      if (code === "hidden")
        submitted.hidden.push(`${record.path}: the hub's operator has hidden this trial, so it does not count.`);
      else if (!(error instanceof SetupError) || REFUSALS.includes(status)) submitted.rejected.push(line);
      else if (mayBeTheRecord(error) && lastOutage !== index - 1 && left > 1) {
        submitted.problems.push(line);
        lastOutage = index;
      } else {
        submitted.problems.push(
          `${error.message.replace(/\.?$/, ".")} ${plural(left, "signed record")} not sent; all stay in ${out}. ` +
            `Send them later with \`comfy-arena submit --hub ${hub.url}\`, or with the Action's \`mode: submit\`.`,
        );
        break;
      }
    }
  }
  return submitted;
}
