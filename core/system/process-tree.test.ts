import spawn from "cross-spawn";
import { expect, test, vi } from "vitest";
import { killTrees } from "./process-tree.ts";

test("on Windows, only a child that still runs is handed to taskkill", () => {
  const taskkill = vi.spyOn(spawn, "sync").mockReturnValue({});
  vi.spyOn(process, "kill").mockImplementation(expect.unreachable);
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  const children = [
    { pid: 99_999_991, exitCode: 0, signalCode: null },
    { pid: 99_999_992, exitCode: null, signalCode: "SIGTERM" },
    { pid: undefined, exitCode: null, signalCode: null },
    { pid: 99_999_993, exitCode: null, signalCode: null },
  ];
  killTrees(children, []);
  platform.mockRestore();
  expect(taskkill.mock.calls).toEqual([["taskkill", ["/pid", "99999993", "/T", "/F"]]]);
});
