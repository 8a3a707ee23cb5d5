import { gzipSync } from "node:zlib";
import { z } from "zod";
import { audienceFor } from "../record/envelope.ts";
import { isObject, tryJson } from "../record/json.ts";
import type { Environment } from "../run/options.ts";
import { addressOf, secretOf } from "../run/typed.ts";
import { readAsUtf8 } from "../store/results/files.ts";
import type { Signed } from "../store/results/signing.ts";
import { SetupError } from "../system/errors.ts";
import { keepOutOfLog, quoted } from "../system/log.ts";
import { isRefusal, RequestError, requestWithRetries } from "./request.ts";

/** As many marks as a request's address can hold. A trial of a large suite has more. */
const MARKS_A_REQUEST = 250;

/** A bearer token for one upload. It is asked for anew on every try: an OIDC token lasts five minutes. */
export type TokenSource = (audience: string) => Promise<string>;

export function operatorToken(env: Environment): string {
  const token = secretOf(env.ARENA_HUB_TOKEN, "ARENA_HUB_TOKEN");
  if (!token)
    throw new SetupError(
      "Set ARENA_HUB_TOKEN to the hub operator's token. Without one, use the Action or `submit --pr`.",
    );
  return token;
}

const Uploaded = z.object({
  id: z.hash("sha256"),
  owner: z.string().optional(),
  counted: z.boolean().optional(),
  complete: z.boolean().optional(),
});
const Imported = z.object({ added: z.number(), cohorts: z.array(z.hex()) });

export interface Receipt {
  url: string;
  isNew: boolean;
  /** The sender's key on the hub, if the trial is theirs there. */
  owner?: string;
  /** To follow the URL, where there is more to say. */
  remark: string;
}

/** Why a request was refused, in the hub's words if it is a hub that answered. */
function explainRefusal(answer: unknown, headers: Headers | undefined): string {
  if (isObject(answer) && answer.detail) return quoted(String(answer.detail));
  const moved = headers?.get("location");
  return moved ? `that is no hub's answer; try ${quoted(moved)}` : "that is no hub's answer";
}

function preparePost(bytes: Uint8Array, token: string): RequestInit {
  keepOutOfLog({ secrets: [token] });
  return {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json", "content-encoding": "gzip" },
    body: gzipSync(bytes),
  };
}

export class Hub {
  readonly url: string;

  constructor(address: string) {
    this.url = addressOf(address, "The hub's URL", { strip: /\/v1(\/submissions)?$/ }).url;
  }

  async #send<T>(
    path: string,
    schema: z.ZodType<T>,
    prepare?: () => Promise<RequestInit>,
  ): Promise<{ status: number; body: T }> {
    const reply = await requestWithRetries(this.url + path, async () => ({
      ...(await prepare?.()),
      redirect: "manual",
    }));
    const { ok, status, headers, text } = reply;
    if (status === undefined) throw new RequestError(`Cannot reach the hub at ${this.url} (${text})`);
    const answer = tryJson(text);
    const parsed = schema.safeParse(answer);
    if (ok && parsed.success) return { status, body: parsed.data };
    const code = isObject(answer) && typeof answer.code === "string" ? answer.code : undefined;
    throw new RequestError(`The hub answered HTTP ${status}: ${explainRefusal(answer, headers)}`, status, code);
  }

  /** Undefined where the hub says that there is no such thing. */
  get<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    return this.#send(path, schema).then(
      ({ body }) => body,
      (error) => (isRefusal(error, 404) ? undefined : Promise.reject(error)),
    );
  }

  /** The id of a submission that has one of a trial's marks. */
  async findDuplicate(marks: string[]): Promise<string | undefined> {
    for (let from = 0; from < marks.length; from += MARKS_A_REQUEST) {
      const query = new URLSearchParams(marks.slice(from, from + MARKS_A_REQUEST).map((mark) => ["mark", mark]));
      const found = await this.get(`/v1/duplicates?${query}`, z.object({ id: z.string().nullable() }));
      if (found?.id) return found.id;
    }
    return undefined;
  }

  async upload(
    signed: Pick<Signed, "path" | "digest">,
    tokenFor: TokenSource,
    credit?: URLSearchParams,
  ): Promise<Receipt> {
    const bytes = await readAsUtf8(signed.path);
    const { status, body } = await this.#send(`/v1/submissions${credit ? `?${credit}` : ""}`, Uploaded, async () =>
      preparePost(bytes, await tokenFor(audienceFor(this.url, signed.digest))),
    );
    const why = body.complete ? "you have already sent this model's trial on this seed" : "the trial is incomplete";
    return {
      url: `${this.url}/submissions/${body.id}`,
      isNew: status === 201,
      owner: body.owner,
      remark: body.counted === false ? ` (not counted: ${why})` : "",
    };
  }

  async importOriginal(bytes: Uint8Array, token: string): Promise<{ added: number; url: string }> {
    const { body } = await this.#send("/v1/imports", Imported, async () => preparePost(bytes, token));
    return { added: body.added, url: `${this.url}/?cohort=${body.cohorts[0]}` };
  }
}
