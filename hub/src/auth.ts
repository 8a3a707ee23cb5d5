import type { HonoRequest } from "hono";
import { timingSafeEqual } from "hono/utils/buffer";
import { createRemoteJWKSet, customFetch, decodeJwt, errors, type FetchImplementation, jwtVerify } from "jose";
import { z } from "zod";
import type { Config } from "./config.ts";
import { forbidden, Problem } from "./problem.ts";
import { OPERATOR_KEY } from "./store/keys.ts";
import type { Sender } from "./store/write.ts";

export const OPERATOR: Sender = { owner: OPERATOR_KEY, name: "the hub's operator", trust: "token", source: {} };

const KEYS_TIMEOUT_MS = 5_000;
/** The codes with which jose says that the issuer's keys could not be had. The sender should try again. */
const ISSUER_FAULTS = ["ERR_JOSE_GENERIC", "ERR_JWKS_TIMEOUT", "ERR_JWKS_INVALID", "ERR_JWK_INVALID"];

const id = z.string().regex(/^\d{1,20}$/);
const Claims = z.object({
  repository: z.string(),
  repository_id: id,
  repository_owner: z.string().optional(),
  repository_owner_id: id,
  repository_visibility: z.string().optional(),
  workflow_ref: z.string().default(""),
  ref: z.string().default(""),
  event_name: z.string().default(""),
  run_id: z.string().default(""),
  runner_environment: z.string().default(""),
});
type Claims = z.infer<typeof Claims>;
const Author = z.object({ author: z.string().regex(/^[\w-]{1,39}$/), authorId: id, pullRequest: id });

function unauthorized(detail: string): Problem {
  return new Problem(401, "unauthorized", detail, { "www-authenticate": "Bearer" });
}

/** Hono's `bearerAuth` refuses some of the characters that an operator's token may have. */
function readBearer(request: HonoRequest): string {
  const token = request.header("authorization")?.match(/^Bearer +(\S+)$/i)?.[1];
  if (!token) throw unauthorized("Send a bearer token: a GitHub OIDC token, or the operator's.");
  return token;
}

async function isOperator(token: string, { operatorToken }: Config): Promise<boolean> {
  return operatorToken !== undefined && (await timingSafeEqual(token, operatorToken));
}

export async function requireOperator(request: HonoRequest, config: Config): Promise<void> {
  if (!(await isOperator(readBearer(request), config))) throw unauthorized("This needs the operator's token.");
}

/** Only the configured repository, workflow and branch may credit an upload to somebody else. */
function isCommunityWorkflow(claims: Claims, { community }: Config): boolean {
  return (
    claims.repository_id === community?.repositoryId &&
    claims.workflow_ref === community.workflow &&
    community.workflow.endsWith(`@${claims.ref}`) &&
    ["push", "workflow_dispatch", "schedule"].includes(claims.event_name)
  );
}

function identifySender(claims: Claims, query: object, config: Config): Sender {
  const { repository, run_id: runId, runner_environment: runner } = claims;
  if (isCommunityWorkflow(claims, config)) {
    const credit = Author.safeParse(query).data;
    if (!credit)
      throw new Problem(400, "malformed", "A community upload needs author, authorId and pullRequest in its query.");
    return {
      owner: `github:${credit.authorId}`,
      name: credit.author,
      trust: "community",
      source: { repository, pullRequest: credit.pullRequest },
    };
  }
  if ("author" in query || "authorId" in query)
    throw forbidden("Only the hub's configured repository, workflow and branch may name an author.");
  if (config.owners.length > 0 && !config.owners.includes(claims.repository_owner_id))
    throw forbidden(`The GitHub owner with id ${claims.repository_owner_id} is not on this hub's allow-list.`);
  // A private repository's name is its owner's business.
  const source: Sender["source"] =
    claims.repository_visibility === "public" ? { repository, runId, runner } : { runner };
  return {
    owner: `github:${claims.repository_owner_id}`,
    name: claims.repository_owner ?? repository.split("/")[0] ?? "",
    trust: "attested",
    source,
  };
}

/**
 * Authentication in two steps. The first needs no body, so a stranger's is never read. The second binds the token to the
 * payload, by the audience that it is given.
 */
export type Authenticate = (request: HonoRequest) => Promise<(audience: string) => Sender>;

export function createAuthenticator(config: Config, fetchKeys?: FetchImplementation): Authenticate {
  const keys = createRemoteJWKSet(new URL(`${config.issuer}/.well-known/jwks`), {
    timeoutDuration: KEYS_TIMEOUT_MS,
    [customFetch]: fetchKeys,
  });
  return async (request) => {
    const token = readBearer(request);
    if (await isOperator(token, config)) return () => OPERATOR;
    try {
      // Checked before the keys are fetched, so that junk costs no request.
      if (decodeJwt(token).iss !== config.issuer) throw unauthorized("The token is from another issuer.");
      const { payload } = await jwtVerify(token, keys, {
        algorithms: ["RS256"],
        requiredClaims: ["exp", "aud"],
        issuer: config.issuer,
        clockTolerance: 5,
      });
      const claims = Claims.safeParse(payload).data;
      if (!claims) throw unauthorized("The token lacks GitHub's repository and owner claims.");
      return (audience) => {
        if (payload.aud !== audience) throw unauthorized(`The token's audience must be ${audience}.`);
        return identifySender(claims, request.query(), config);
      };
    } catch (error) {
      if (!(error instanceof errors.JOSEError) || ISSUER_FAULTS.includes(error.code)) throw error;
      throw unauthorized(`The token is neither the operator's nor a valid OIDC token (${error.message}).`);
    }
  };
}
