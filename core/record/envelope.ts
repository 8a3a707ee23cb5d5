import { z } from "zod";
import { type DocumentLimits, NEW_ENVELOPE } from "./document-size.ts";
import { RecordError } from "./errors.ts";
import { MAX_ENVELOPE_BYTES } from "./fit.ts";
import { canonical, conform, isObject, parseDocument, sha256, utf8 } from "./json.ts";
import { RECORD_VERSIONS, RunRecord } from "./schema.ts";

const PAYLOAD_TYPE = "application/vnd.in-toto+json";
const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE = "urn:comfy-arena:run-record";

/** A multiple of three bytes, so that only the last piece is padded. */
const BASE64_PIECE = 3 * 4_096;

const Envelope = z.object({
  payloadType: z.literal(PAYLOAD_TYPE),
  payload: z.string(),
  signatures: z.tuple([z.object({ keyid: z.string(), publicKey: z.string(), sig: z.string() })]),
});
export type Envelope = z.infer<typeof Envelope>;

const Statement = z.object({
  _type: z.literal(STATEMENT_TYPE),
  subject: z.tuple([z.object({ name: z.string(), digest: z.object({ sha256: z.string() }) })]),
  predicateType: z.literal(PREDICATE_TYPE),
  predicate: z.unknown(),
});

/** DSSE's pre-authentication encoding: the bytes that are signed. */
async function signedBytes(payload: Uint8Array<ArrayBuffer>): Promise<ArrayBuffer> {
  return new Blob([`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `, payload]).arrayBuffer();
}

function toBase64(bytes: Uint8Array): string {
  const pieces: string[] = [];
  for (let from = 0; from < bytes.length; from += BASE64_PIECE)
    pieces.push(btoa(String.fromCharCode(...bytes.subarray(from, from + BASE64_PIECE))));
  return pieces.join("");
}

/** In pieces, since replacing keeps some 30 bytes for each match until it is done. */
function inStandardAlphabet(base64: string): string {
  if (!/[-_]/.test(base64)) return base64;
  const pieces: string[] = [];
  for (let from = 0; from < base64.length; from += BASE64_PIECE) {
    const piece = base64.slice(from, from + BASE64_PIECE);
    pieces.push(piece.split("-").join("+").split("_").join("/"));
  }
  return pieces.join("");
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  // A pattern for the padding would start again at every "=" of a long run.
  let end = text.length;
  while (text[end - 1] === "=") end--;
  try {
    return z.util.base64urlToUint8Array(inStandardAlphabet(text.slice(0, end)));
  } catch {
    throw new RecordError("malformed", "the envelope holds a field that is not base64");
  }
}

export function parseRecord(value: unknown): RunRecord {
  const version = isObject(value) ? value.recordVersion : undefined;
  if (typeof version === "number" && !RECORD_VERSIONS.some((known) => known === version)) {
    throw new RecordError(
      "unsupported_version",
      `the record has format version ${version}; this release of Comfy Arena reads versions ${RECORD_VERSIONS.join(", ")}`,
    );
  }
  return conform(RunRecord, value, "the record");
}

export async function createSigningKey(): Promise<CryptoKeyPair> {
  return (await crypto.subtle.generateKey("Ed25519", false, ["sign", "verify"])) as CryptoKeyPair;
}

export async function signRecord(record: RunRecord, key: CryptoKeyPair): Promise<Envelope> {
  const payload = utf8(
    JSON.stringify({
      _type: STATEMENT_TYPE,
      subject: [{ name: record.id, digest: { sha256: await sha256(utf8(canonical(record))) } }],
      predicateType: PREDICATE_TYPE,
      predicate: record,
    }),
  );
  return signPayload(payload, key);
}

export async function signPayload(payload: Uint8Array<ArrayBuffer>, key: CryptoKeyPair): Promise<Envelope> {
  const publicKey = new Uint8Array(await crypto.subtle.exportKey("raw", key.publicKey));
  const sig = new Uint8Array(await crypto.subtle.sign("Ed25519", key.privateKey, await signedBytes(payload)));
  return {
    payloadType: PAYLOAD_TYPE,
    payload: toBase64(payload),
    signatures: [{ keyid: await sha256(publicKey), publicKey: toBase64(publicKey), sig: toBase64(sig) }],
  };
}

export interface Sealed {
  envelope: Envelope;
  payload: Uint8Array<ArrayBuffer>;
  /** SHA-256 of the payload: a submission's id, and what an OIDC token is bound to. */
  digest: string;
}

/** Reads an envelope's outside. Nothing in it is verified yet. One that a hub has stored may hold more values. */
export async function readEnvelope(bytes: Uint8Array, { isStored = false } = {}): Promise<Sealed> {
  if (bytes.length > MAX_ENVELOPE_BYTES) {
    throw new RecordError("too_large", `the envelope is larger than ${MAX_ENVELOPE_BYTES} bytes`);
  }
  const value = parseDocument(bytes, "the envelope", isStored ? {} : NEW_ENVELOPE);
  if (isObject(value) && "recordVersion" in value) {
    throw new RecordError(
      "malformed",
      "this is an unsigned record: run `comfy-arena sign` and use the file in signed/",
    );
  }
  const envelope = conform(Envelope, value, "the envelope");
  const payload = fromBase64(envelope.payload);
  return { envelope, payload, digest: await sha256(payload) };
}

/** Checks the signature, then gives the record inside. */
export async function openEnvelope(
  { envelope, payload }: Sealed,
  limits?: Partial<DocumentLimits>,
): Promise<RunRecord> {
  const [{ publicKey, sig }] = envelope.signatures;
  const intact = await crypto.subtle
    .importKey("raw", fromBase64(publicKey), "Ed25519", false, ["verify"])
    .then(async (key) => crypto.subtle.verify("Ed25519", key, fromBase64(sig), await signedBytes(payload)))
    .catch(() => false);
  if (!intact) throw new RecordError("bad_signature", "the signature does not match the payload");
  const statement = parseDocument(payload, "the payload", limits);
  const { subject, predicate } = conform(Statement, statement, "the in-toto statement");
  const record = parseRecord(predicate);
  if (subject[0].digest.sha256 !== (await sha256(utf8(canonical(predicate))))) {
    throw new RecordError("bad_signature", "the statement's subject is not the record that it carries");
  }
  return record;
}

/** The OIDC audience that ties a token to one hub and one payload. */
export function audienceFor(hubUrl: string, digest: string): string {
  return `${new URL(hubUrl).origin}/v1/submissions/${digest}`;
}
