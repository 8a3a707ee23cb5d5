import { join } from "node:path";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { onTestFinished } from "vitest";
import { envelopeOf } from "../../bench/synthetic.ts";
import { audienceFor, readEnvelope } from "../../core/record/envelope.ts";
import { startHub } from "../../hub/src/node.ts";
import { scratch, served } from "./arena.ts";

export const TOKEN = "operator-token-for-tests";
const keys = await generateKeyPair("RS256");

export function claimsOf(id) {
  const repository = `owner-${id}/bench`;
  return {
    repository,
    repository_id: `90${id}`,
    repository_owner: `owner-${id}`,
    repository_owner_id: String(id),
    repository_visibility: "public",
    workflow_ref: `${repository}/.github/workflows/arena.yml@refs/heads/main`,
    ref: "refs/heads/main",
    event_name: "push",
    run_id: "1",
    runner_environment: "self-hosted",
  };
}

/** A stand-in for GitHub's OIDC issuer, and for the endpoint at which a job asks for its token. */
export async function fakeIssuer() {
  const issuer = { claims: claimsOf(1), audiences: [] };
  const { url } = await served(async (request) => {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === "/.well-known/jwks")
      return Response.json({ keys: [{ ...(await exportJWK(keys.publicKey)), kid: "k", alg: "RS256" }] });
    if (request.headers.get("authorization") !== "Bearer request-token") return new Response(null, { status: 401 });
    issuer.audiences.push(searchParams.get("audience"));
    return Response.json({ value: await mint({ ...issuer.claims, aud: searchParams.get("audience") }) });
  });
  const mint = (claims, key = keys.privateKey) =>
    new SignJWT({ iss: url, exp: Math.floor(Date.now() / 1000) + 300, ...claims })
      .setProtectedHeader({ alg: "RS256", kid: "k" })
      .sign(key);
  return Object.assign(issuer, {
    url,
    mint,
    env: {
      ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/token?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: "request-token",
    },
  });
}

export function clientOf(url, issuer) {
  const post = (body, token, { path = "/v1/submissions", headers } = {}) =>
    fetch(url + path, {
      method: "POST",
      body,
      duplex: "half",
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
  const tokenFor = async (envelope, claims, key) =>
    issuer.mint({ aud: audienceFor(url, (await readEnvelope(Buffer.from(envelope))).digest), ...claims }, key);
  return {
    url,
    issuer,
    post,
    tokenFor,
    /** As the GitHub owner with that id, or as the operator. */
    async upload(record, owner) {
      const envelope = await envelopeOf(record);
      const response = await post(envelope, owner ? await tokenFor(envelope, claimsOf(owner)) : TOKEN);
      return { ...(await response.json()), status: response.status };
    },
    json: async (path) => (await fetch(url + path)).json(),
    text: async (path) => (await fetch(url + path)).text(),
    admin: async (method, path) =>
      (await fetch(`${url}/v1/admin${path}`, { method, headers: { authorization: `Bearer ${TOKEN}` } })).json(),
  };
}

export async function openHub(env = {}, db = join(scratch(), "hub.db")) {
  const issuer = await fakeIssuer();
  const hub = await startHub({
    port: 0,
    host: "127.0.0.1",
    db,
    env: { ARENA_HUB_TOKEN: TOKEN, ARENA_HUB_OIDC_ISSUER: issuer.url, ...env },
  });
  onTestFinished(hub.close);
  return { ...clientOf(hub.url, issuer), db };
}

/** Follows a rebuild's cursor to its end. */
export async function rebuild(hub) {
  const pages = [];
  for (let cursor = ""; cursor !== null; cursor = pages.at(-1).next)
    pages.push(await hub.admin("POST", `/rebuild?cursor=${cursor}`));
  return pages;
}
