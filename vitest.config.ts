import { defineConfig } from "vitest/config";

const exclude = ["**/node_modules/**", "**/dist/**"];

export default defineConfig({
  test: {
    // Vitest would leave one core idle, which on a small runner is half of them.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "default",
          exclude: [...exclude, "**/*.live.test.ts", "**/*.e2e.test.ts"],
          // A worker loads the product once, and its files share the oracle's records.
          isolate: false,
          restoreMocks: true,
          unstubEnvs: true,
          unstubGlobals: true,
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: "e2e",
          include: ["**/*.e2e.test.ts"],
          exclude,
          testTimeout: 240_000,
          hookTimeout: 300_000,
        },
      },
      {
        test: {
          name: "live",
          include: ["**/*.live.test.ts"],
          exclude,
          // One server, one queue: files would see each other's jobs.
          fileParallelism: false,
          testTimeout: 3_600_000,
          hookTimeout: 300_000,
        },
      },
    ],
  },
});
