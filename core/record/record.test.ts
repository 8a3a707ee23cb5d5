import { createPublicKey, verify } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { envelopeOf, oracleRecords, vary } from "../../bench/synthetic.ts";
import { verifyEnvelope, verifyUpload } from "../ranking/verify.ts";
import { createSurface } from "../tools/surface.ts";
import type { RunRecord } from "./schema.ts";
import { fileNameOf } from "./text.ts";

let oracle: RunRecord;
beforeAll(async () => {
  [oracle] = await oracleRecords(1);
});
const check = async (record) => verifyUpload(Buffer.from(await envelopeOf(record)));

test("an envelope is DSSE around an in-toto statement, and Node's own crypto verifies it", async () => {
  const { payloadType, payload, signatures } = JSON.parse(await envelopeOf(oracle));
  const body = Buffer.from(payload, "base64");
  const signed = Buffer.concat([Buffer.from(`DSSEv1 ${payloadType.length} ${payloadType} ${body.length} `), body]);
  const key = createPublicKey({
    format: "jwk",
    key: { kty: "OKP", crv: "Ed25519", x: Buffer.from(signatures[0].publicKey, "base64").toString("base64url") },
  });
  expect(verify(null, signed, key, Buffer.from(signatures[0].sig, "base64"))).toBe(true);
  expect(JSON.parse(body)).toMatchObject({ _type: "https://in-toto.io/Statement/v1", predicate: { id: oracle.id } });
});

test("a changed payload fails, but a file saved again with a BOM and CRLF does not", async () => {
  const envelope = JSON.parse(await envelopeOf(oracle));
  const payload = btoa(atob(envelope.payload).replace("baseline:oracle", "baseline:orakel"));
  await expect(verifyEnvelope(Buffer.from(JSON.stringify({ ...envelope, payload })))).rejects.toMatchObject({
    code: "bad_signature",
  });
  const resaved = `\ufeff${JSON.stringify(envelope, null, 2).replaceAll("\n", "\r\n")}`;
  expect((await verifyEnvelope(Buffer.from(resaved))).trial.total).toBe(20);
});

test("claims must follow from the evidence, unless other checks made them", async () => {
  const forged = vary(oracle, { fails: { multiout: null } });
  forged.attempts[8].result = { verdict: "PASS", score: 2, reason: "" };
  await expect(check(forged)).rejects.toThrow(/^multiout: the record claims PASS/);
  expect((await check({ ...forged, checksVersion: 0 })).trial.total).toBe(18);
});

test("tasks must be the seed's, and versions must be known", async () => {
  await expect(check({ ...oracle, seed: 2 })).rejects.toThrow(/not the one that seed 2 draws/);
  for (const newer of [{ recordVersion: 99 }, { suiteVersion: 99 }, { suite: "unheard-of" }])
    await expect(check({ ...oracle, ...newer })).rejects.toMatchObject({ code: "unsupported_version" });
});

test.each([23, 24, 40])("a record opens with a tool's schema that nests %d more levels", async (levels) => {
  const parameters = JSON.parse(`${'{"items":'.repeat(levels)}{}${"}".repeat(levels)}`);
  const { info } = await createSurface(
    { tools: [{ name: "deep", description: "", parameters }], descriptions: {} },
    {},
  );
  const { record } = await check({ ...oracle, surface: { ...oracle.surface, tools: info.tools } });
  expect([parameters, JSON.stringify(parameters)]).toContainEqual(record.surface.tools[0].parameters);
});

test("scenarios that differ in an emoji alone get different file names", () => {
  expect(fileNameOf("poster 🌅")).not.toBe(fileNameOf("poster 🌃"));
});
