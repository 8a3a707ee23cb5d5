import { join } from "node:path";
import gracefulFs from "graceful-fs";
import { expect, test, vi } from "vitest";
import { run, scratch } from "../../test/support/arena.ts";
import { withDiskCause } from "./disk.ts";

test.each([
  ["ENOSPC", /the disk is full.*Free some space, then run again with --resume/],
  ["EDQUOT", /quota is used up.*--resume/],
  ["EROFS", /read-only/],
  ["EACCES", /permission is denied/],
  ["EPERM", /forbids/],
])("a folder that gives %s is named with the cause, and its lock is not waited for", async (code, cause) => {
  const out = scratch();
  // The lock's library makes its folder through graceful-fs.
  vi.spyOn(gracefulFs, "mkdir").mockImplementation((_path, done) => done(Object.assign(new Error("no"), { code })));
  const { message } = await run({ models: "baseline:idle", out }).catch((error) => error);
  expect(message).toContain(`write in ${out}: `);
  expect(message).toMatch(cause);
});

test("a failed copy names the folder that it went to, and a file that cannot be read is no fault of the disk", () => {
  const [from, to] = [scratch(), scratch()];
  const failure = (code) => Object.assign(new Error(code), { code, path: join(from, "a"), dest: join(to, "a") });
  expect(withDiskCause(failure("ENOSPC"), from).message).toContain(`${to}: the disk is full`);
  expect(withDiskCause(failure("EACCES"), from).message).toBe("EACCES");
});
