import { serve } from "../system/serve.ts";
import type { ToolEnvironment } from "./surface.ts";

/** How a profile says that its server is started and reached, with placeholders. With no `url`, it speaks over stdio. */
export interface Launchable {
  command?: string[];
  env: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
}

/** That, for one attempt. */
export type Launch = Omit<Launchable, "url"> & { url?: URL; cwd?: string };

export const MCP_PORT = "{mcpPort}";

/** All of a profile that may hold a placeholder. */
export function launchText({ command = [], env, url = "", headers = {} }: Launchable): string {
  return [...command, ...Object.values(env), url, ...Object.values(headers)].join("\n");
}

async function freePort(): Promise<string> {
  const { url, close } = await serve(() => new Response());
  await close();
  return new URL(url).port;
}

/** The profile with its placeholders filled in. A server with a `workspace` runs in it. */
export async function launchOf(profile: Launchable, environment: ToolEnvironment, workspace?: string): Promise<Launch> {
  const { hostname, port } = new URL(environment.url);
  const values: Record<string, string | undefined> = {
    "{comfyui}": environment.url,
    "{host}": hostname,
    "{port}": port,
    "{registry}": environment.registryUrl,
    "{checkpoint}": environment.checkpoint,
    "{node}": process.execPath,
    "{workspace}": workspace,
    [MCP_PORT]: profile.url?.includes(MCP_PORT) ? await freePort() : undefined,
  };
  const fill = (text: string): string => text.replace(/\{\w+\}/g, (name) => values[name] ?? name);
  const fillAll = (texts: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(texts).map(([name, value]) => [name, fill(value)]));
  return {
    command: profile.command?.map(fill),
    env: fillAll(profile.env),
    cwd: workspace,
    url: profile.url === undefined ? undefined : new URL(fill(profile.url)),
    headers: fillAll(profile.headers),
  };
}
