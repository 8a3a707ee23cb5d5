import { afterAll, beforeAll } from "vitest";
import { testContract } from "../../../test/support/contract.ts";
import { type Sandbox, startSandbox } from "./sandbox.ts";

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox({ msPerStep: 1 });
});
afterAll(() => sandbox.close());

testContract(() => sandbox.url);
