import { defineConfig } from "drizzle-kit";

export default defineConfig({
  dialect: "turso",
  schema: ["hub/src/store/schema.ts", "hub/src/store/sums-schema.ts"],
  out: "hub/migrations",
  dbCredentials: { url: process.env.TURSO_DATABASE_URL ?? "", authToken: process.env.TURSO_AUTH_TOKEN || undefined },
});
