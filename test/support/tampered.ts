import { onTestFinished } from "vitest";
import { startSandbox } from "../../core/comfy/sandbox/sandbox.ts";
import { served } from "./arena.ts";

/** A sandbox whose answers a test can rewrite. */
export async function tampered(rewrite, options) {
  const sandbox = await startSandbox(options);
  onTestFinished(sandbox.close);
  const paths = [];
  const front = await served(async (request) => {
    const { pathname, search } = new URL(request.url);
    paths.push(pathname);
    const body = request.method === "POST" ? await request.blob() : undefined;
    const answer = await fetch(sandbox.url + pathname + search, { method: request.method, body });
    const changed = await rewrite(
      pathname,
      await answer
        .clone()
        .json()
        .catch(() => undefined),
      answer.clone(),
    );
    return changed instanceof Response
      ? changed
      : changed
        ? Response.json(changed)
        : new Response(answer.body, { status: answer.status });
  });
  return { url: front.url, direct: sandbox.url, paths };
}
