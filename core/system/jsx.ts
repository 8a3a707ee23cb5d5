import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

// Node runs a checkout's TypeScript as it is, but not its JSX. So this is imported before any page is, and pages are
// imported with `import()`. A build has no JSX left.

if (import.meta.url.endsWith(".ts")) {
  const [{ registerHooks }, { transformSync }] = await Promise.all([import("node:module"), import("esbuild")]);
  registerHooks({
    load(url, context, next) {
      if (!url.endsWith(".tsx")) return next(url, context);
      const sourcefile = fileURLToPath(url);
      const options = { loader: "tsx", jsx: "automatic", jsxImportSource: "hono/jsx", sourcefile } as const;
      return { format: "module", shortCircuit: true, source: transformSync(readFileSync(sourcefile), options).code };
    },
  });
}
