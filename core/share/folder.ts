import { messageOf } from "../record/errors.ts";
import { plural } from "../record/text.ts";
import type { Warn } from "../store/results/files.ts";
import { type Signed, type Signing, signFolder } from "../store/results/signing.ts";
import { SetupError } from "../system/errors.ts";
import { type Hub, HubError, type Receipt, type TokenSource } from "./hub.ts";
import { type IsShared, withholdPrivate } from "./private-suites.ts";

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
  return error instanceof HubError && (error.status === undefined || error.status >= 500);
}

/** Uploads a folder's envelopes. One that fails does not hold up the others. */
export async function uploadSigned(
  out: string,
  { signed, unsigned }: Signing,
  hub: Hub,
  tokenFor: TokenSource,
): Promise<Submitted> {
  const submitted: Submitted = { sent: [], hidden: [], rejected: [...unsigned], problems: [] };
  const current = signed.filter(({ barred }) => !barred);
  for (const { path, barred } of signed) if (barred) submitted.hidden.push(`${path} is left out: ${barred}`);

  let lastOutage: number | undefined;
  for (const [index, record] of current.entries()) {
    try {
      submitted.sent.push({ ...record, ...(await hub.upload(record, tokenFor)) });
    } catch (error) {
      const line = `${record.path}: ${messageOf(error)}`;
      const { code, status = 0 } = error instanceof HubError ? error : {};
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

/** Signs what is not signed yet, and gives all that may be sent. */
export async function signForSharing(out: string, isShared: IsShared, warn: Warn): Promise<Signing> {
  const { signed, unsigned, withheld } = withholdPrivate(await signFolder(out, warn), isShared, "--share-suite");
  for (const line of withheld) warn(line);
  if (signed.length + unsigned.length > 0) return { signed, unsigned };
  if (withheld.length > 0) throw new SetupError(`${out} has only private records, so nothing was sent.`);
  throw new SetupError(`${out} has no records to submit. Run \`comfy-arena run\` first.`);
}
