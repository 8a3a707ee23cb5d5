import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { drizzle } from "drizzle-orm/libsql";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { onTestFinished } from "vitest";
import { COHORT, simulatedTrial } from "../../bench/simulations.ts";
import { envelopeOf } from "../../bench/synthetic.ts";
import { rowKey } from "../../core/ranking/trial.ts";
import { audienceFor, readEnvelope } from "../../core/record/envelope.ts";
import { leaderboardPng } from "../../core/system/leaderboard-png.ts";
import { createApp } from "../../hub/src/app.ts";
import { OPERATOR } from "../../hub/src/auth.ts";
import { readConfig } from "../../hub/src/config.ts";
import { openDatabase, startHub } from "../../hub/src/node.ts";
import { atomically } from "../../hub/src/store/db.ts";
import { rankRows } from "../../hub/src/store/rank.ts";
import { insertSubmission, noteUpload } from "../../hub/src/store/write.ts";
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

/**
 * A hub with no server, whose trials are put straight into its store, as an upload puts them once it has verified them.
 * Each request goes to a new instance, unless one is given.
 */
export async function openStore(file = join(scratch(), "hub.db")) {
  const client = await openDatabase(file);
  onTestFinished(() => client.close());
  const db = drizzle(client);
  const config = readConfig({ ARENA_HUB_TOKEN: TOKEN });
  const instance = (parts) => createApp({ config, db: () => db, drawPng: leaderboardPng, ...parts });
  const get = (path) => instance().request(path);
  return {
    client,
    instance,
    get,
    json: async (path) => (await get(path)).json(),
    text: async (path) => (await get(path)).text(),
    admin: async (method, path) =>
      (await instance().request(`/v1/admin${path}`, { method, headers: { authorization: `Bearer ${TOKEN}` } })).json(),
    /** As the GitHub owner with that id, or as the operator. */
    async put(trial, owner, { trust = "attested", ranks = true } = {}) {
      const id = randomUUID();
      const sender = owner ? { owner: `github:${owner}`, name: `owner-${owner}`, trust, source: {} } : OPERATOR;
      await noteUpload(db, sender, Date.now());
      await atomically(
        db,
        insertSubmission(db, { id, trial, marks: [] }, sender, { body: new Uint8Array(1), size: 1 }),
      );
      if (ranks) await rankRows(db);
      return id;
    },
  };
}

/** A trial with no record behind it. `fails` has the scenarios that it fails, each with a wrong tool or null. */
export async function trialBy(model, { seed = 1, fails = {}, passesWith = {}, cohort, seconds = 1 } = {}) {
  const trial = simulatedTrial(model.name, seed, (id) => {
    const tool = fails[id] ?? passesWith[id];
    return { pass: !Object.hasOwn(fails, id), tools: tool ? [tool] : [] };
  });
  const info = { ...trial.model, ...model };
  const results = trial.results.map((result) => ({ ...result, seconds }));
  return { ...trial, results, model: info, row: await rowKey(info), cohort: { ...trial.cohort, ...cohort } };
}

/** The `fails` that make a trial's total. */
export const failsFor = (total) => Object.fromEntries(COHORT.scenarios.slice(total / 2).map((id) => [id, null]));

/** Follows a rebuild's cursor to its end. */
export async function rebuild(hub) {
  const pages = [];
  for (let cursor = ""; cursor !== null; cursor = pages.at(-1).next)
    pages.push(await hub.admin("POST", `/rebuild?cursor=${cursor}`));
  return pages;
}
