import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { z } from "zod";
import { audienceFor } from "../record/envelope.ts";
import { messageOf } from "../record/errors.ts";
import { isObject, tryJson } from "../record/json.ts";
import type { Environment } from "../run/options.ts";
import { addressOf, secretOf } from "../run/typed.ts";
import { readBytes } from "../store/results/files.ts";
import type { Signed } from "../store/results/signing.ts";
import { SetupError } from "../system/errors.ts";
import { keepOutOfLog, quoted } from "../system/log.ts";
import { patientFetch } from "../system/patient-fetch.ts";
import { retryAfterMs } from "../system/retries.ts";
import { Health, type Intake, intakeOf, unknownIntake } from "./intake.ts";

const PAUSES_MS = [500, 1_500, 4_000];
const MAX_RETRY_AFTER_MS = 30_000;
const TIMEOUT_MS = 60_000;

/** A bearer token for one upload. It is asked for anew on every try: an OIDC token lasts five minutes. */
export type TokenSource = (audience: string) => Promise<string>;

export class HubError extends SetupError {
  /** Undefined where there was no answer. */
  readonly status: number | undefined;
  /** The hub's own word for a refusal, such as "hidden". */
  readonly code: string | undefined;

  constructor(message: string, status?: number, code?: string) {
    super(message, { unavailable: true });
    this.status = status;
    this.code = code;
  }
}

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

export interface Receipt {
  url: string;
  isNew: boolean;
  /** The sender's key on the hub, if the trial is theirs there. A hub of the first release does not say. */
  owner?: string;
  /** To follow the URL, where there is more to say. */
  remark: string;
}

export interface Hub {
  url: string;
  /** Undefined where the hub says that there is no such thing. */
  get<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined>;
  intake(): Promise<Intake>;
  upload(
    signed: Pick<Signed, "path" | "digest">,
    tokenFor: TokenSource,
    query?: Record<string, string>,
  ): Promise<Receipt>;
  importOriginal(bytes: Uint8Array, token: string): Promise<{ added: number; url: string }>;
}

function detailOf(answer: unknown, headers: Headers): string {
  if (isObject(answer) && answer.detail) return quoted(String(answer.detail));
  const moved = headers.get("location");
  return moved === null ? "that is no hub's answer" : `that is no hub's answer; try ${quoted(moved)}`;
}

export function connectHub(address: string): Hub {
  const { url } = addressOf(address, "The hub's URL", { strip: /\/v1(\/submissions)?$/ });

  async function send<T>(
    path: string,
    schema: z.ZodType<T>,
    init: () => Promise<RequestInit>,
  ): Promise<{ status: number; body: T }> {
    for (let retries = 0; ; retries++) {
      const request = await init();
      let failure: HubError;
      let pause = PAUSES_MS[retries];
      try {
        const response = await patientFetch(url + path, {
          ...request,
          redirect: "manual",
          signal: AbortSignal.timeout(TIMEOUT_MS),
        });
        const { status, headers } = response;
        const answer = tryJson(await response.text());
        const parsed = schema.safeParse(answer);
        if (response.ok && parsed.success) return { status, body: parsed.data };
        const code = isObject(answer) && typeof answer.code === "string" ? answer.code : undefined;
        failure = new HubError(`The hub answered HTTP ${status}: ${detailOf(answer, headers)}`, status, code);
        const asked = retryAfterMs(headers) ?? 0;
        if ((status < 500 && status !== 429) || asked > MAX_RETRY_AFTER_MS) pause = undefined;
        else pause &&= Math.max(pause, asked);
      } catch (error) {
        failure = new HubError(`Cannot reach the hub at ${url} (${messageOf(error)})`);
      }
      if (pause === undefined) throw failure;
      await sleep(pause);
    }
  }

  const post = (bytes: Uint8Array, token: string): RequestInit => {
    keepOutOfLog({ secrets: [token] });
    return {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json", "content-encoding": "gzip" },
      body: gzipSync(bytes),
    };
  };
  const get: Hub["get"] = (path, schema) =>
    send(path, schema, async () => ({})).then(
      ({ body }) => body,
      (error) => (error instanceof HubError && error.status === 404 ? undefined : Promise.reject(error)),
    );

  return {
    url,
    get,
    async intake() {
      try {
        const health = await get("/healthz", Health);
        return health ? intakeOf(health) : unknownIntake(`${url} is no Comfy Arena hub: it has no /healthz.`);
      } catch (error) {
        return unknownIntake(`${messageOf(error)}. The upload may fail.`);
      }
    },
    async upload({ path, digest }, tokenFor, query) {
      const bytes = await readBytes(path);
      const route = `/v1/submissions${query ? `?${new URLSearchParams(query)}` : ""}`;
      const { status, body } = await send(route, Uploaded, async () =>
        post(bytes, await tokenFor(audienceFor(url, digest))),
      );
      const why = body.complete ? "you have already sent this model's trial on this seed" : "the trial is incomplete";
      return {
        url: `${url}/submissions/${body.id}`,
        isNew: status === 201,
        owner: body.owner,
        remark: body.counted === false ? ` (not counted: ${why})` : "",
      };
    },
    async importOriginal(bytes, token) {
      const { body } = await send("/v1/imports", z.object({ added: z.number(), cohorts: z.array(z.hex()) }), async () =>
        post(bytes, token),
      );
      return { added: body.added, url: `${url}/?cohort=${body.cohorts[0]}` };
    },
  };
}
