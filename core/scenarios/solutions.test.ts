import { afterAll, beforeAll } from "vitest";
import { openArena } from "../../test/support/arena.ts";
import { testSolutions } from "../../test/support/solutions.ts";

let sandbox: Awaited<ReturnType<typeof openArena>>;
beforeAll(async () => {
  sandbox = await openArena();
});
afterAll(() => sandbox.close());

testSolutions(() => sandbox.play);
