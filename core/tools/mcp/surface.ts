import { jsonBytes, MAX_TOOL_TEXT_BYTES } from "../../record/fit.ts";
import { mapStrings } from "../../record/json.ts";
import { SetupError } from "../../system/errors.ts";
import type { Suite } from "../../tasks/suite.ts";
import { launchOf } from "../launch.ts";
import type { ServerProfile } from "../profile.ts";
import { profileFor } from "../roles.ts";
import { createSurface, plainToolText, type Surface, type ToolEnvironment, type ToolText } from "../surface.ts";
import { type WorkspaceFunction, workspaceFunctions } from "../workspace/functions.ts";
import { withWorkspace } from "../workspace/session.ts";
import { listTools, readToolText } from "./listing.ts";
import { findMismatches } from "./mismatches.ts";
import { type McpSession, openMcpSession } from "./session.ts";

async function start(server: ServerProfile, environment: ToolEnvironment): Promise<McpSession> {
  return openMcpSession(await launchOf(server, environment, server.workspace && environment.folder));
}

/**
 * A server may tell of its witness or its folders. Each start has others, so those words would be false in every
 * attempt, and would make each run a cohort of its own.
 */
function withoutPlaces(text: ToolText, { url, folder }: ToolEnvironment, home: string | undefined): ToolText {
  const places = [
    [new URL(url).host, "COMFYUI"],
    [folder, "."],
    [home, "~"],
  ];
  return mapStrings(text, (words) =>
    places.reduce((rest, [place, name = ""]) => (place ? rest.replaceAll(place, name) : rest), words),
  );
}

async function inspect(server: ServerProfile, probe: ToolEnvironment): Promise<[ToolText, version: string | null]> {
  const session = await start(server, probe);
  try {
    const listed = await readToolText(session, await listTools(session), server.router);
    const version = session.client.getServerVersion()?.version.slice(0, 100) || null;
    return [withoutPlaces(listed, probe, session.home), version];
  } finally {
    await session.close();
  }
}

function withFunctions(text: ToolText, functions: WorkspaceFunction[]): ToolText {
  const own = plainToolText(functions.map(({ run: _run, ...spec }) => spec));
  return { ...text, tools: [...text.tools, ...own.tools], descriptions: { ...text.descriptions, ...own.descriptions } };
}

/** Starts the server once, in `probe`, to read its tool text and version. Every attempt then starts its own. */
export async function mcpSurface(server: ServerProfile, suite: Suite, probe: ToolEnvironment): Promise<Surface> {
  const { name, workspace, router } = server;
  const [own, version] = await inspect(server, probe);
  const functions = workspace ? workspaceFunctions(Object.keys(own.descriptions)) : [];
  const names = functions.map((fn) => fn.name);
  const text = withFunctions(own, functions);
  const roles = { ...server, allow: [...server.allow, ...names], helpers: [...server.helpers, ...names] };

  const mismatches = findMismatches(roles, text);
  const problems = mismatches.map((mismatch) => mismatch.text);
  if (mismatches.some(({ isFatal }) => isFatal))
    throw new SetupError(`${problems.join(" ")} ${name} has only: ${Object.keys(text.descriptions).join(", ")}.`);
  if (jsonBytes(text.descriptions) > MAX_TOOL_TEXT_BYTES) {
    throw new SetupError(
      `${name}'s tool descriptions take more than ${MAX_TOOL_TEXT_BYTES} bytes, which no record can hold.`,
    );
  }
  const open: Surface["open"] = async (environment) => {
    const session = await start(server, environment);
    const { folder } = environment;
    return workspace && folder ? withWorkspace(session, { ...workspace, folder, functions, routed: router }) : session;
  };
  const surface = await createSurface(text, { name, version, profile: profileFor(roles, suite) }, open);
  return { ...surface, server: { problems, capabilities: server.capabilities, tryWith: server.tryWith } };
}
