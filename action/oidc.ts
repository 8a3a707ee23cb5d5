import { setSecret } from "@actions/core";
import { z } from "zod";
import { tryJson } from "../core/record/json.ts";
import { requestWithRetries } from "../core/share/request.ts";
import { SetupError } from "../core/system/errors.ts";
import { keepOutOfLog, quoted } from "../core/system/log.ts";

const Issued = z.object({ value: z.string().min(1) });

/** The job's OIDC token. The toolkit's own call has an HTTP client of its own, with other rules for proxies and time. */
export async function oidcToken(audience: string): Promise<string> {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: bearer } = process.env;
  if (!url || !bearer) {
    throw new SetupError(
      "There is no OIDC token. Give the job `permissions: id-token: write`; a pull request from a fork never gets one",
    );
  }
  keepOutOfLog({ secrets: [bearer] });
  const { ok, status, text } = await requestWithRetries(
    `${url}&audience=${encodeURIComponent(audience)}`,
    async () => ({
      headers: { authorization: `Bearer ${bearer}`, accept: "application/json" },
    }),
  );
  const token = Issued.safeParse(tryJson(text)).data?.value;
  if (!token) {
    // A success of another shape may hold a token that nothing would redact.
    const why = [status && `HTTP ${status}`, !ok && quoted(text)].filter(Boolean).join(" ");
    throw new SetupError(`GitHub gave no OIDC token (${why})`);
  }
  setSecret(token);
  return token;
}
