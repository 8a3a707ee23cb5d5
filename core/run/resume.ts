import type { Redact } from "../record/redact.ts";
import { readSoundFolderFile } from "../store/results/folder.ts";
import { SetupError } from "../system/errors.ts";
import { settingsWithSuiteAndTools } from "./choose-suite.ts";
import { HEADERS_VARIABLE } from "./comfy-headers.ts";
import type { Environment, Typed } from "./options.ts";
import { parseBaseSettings, type Settings } from "./settings.ts";
import { OWN_SURFACES } from "./surface.ts";

const ADDRESSES = ["base-url", "comfyui", "registry-url"];
const NEVER_TAKEN = ["allow-nodes", "agent", "agent-env"];
const REDACTED = "[redacted]";

/** Of a query, only Azure's version is known to be no secret. */
function withoutCredentials(address: string): string {
  return address.replace(/\?(?!api-version=[\w.-]*$).*/s, `?${REDACTED}`).replace(/[^/]*@/, `${REDACTED}@`);
}

/** A run's settings as a results folder may keep them. */
export function rememberable({ typed, provider }: Settings, redact: Redact): Record<string, string> {
  // Written again, since JSON can spell a secret in ways that redaction would not know.
  const extra = typed.extra && { extra: JSON.stringify(provider.sampling.extra) };
  // A command may hold a key that nobody told us of.
  const agent = typed.agent && { agent: REDACTED };
  const kept = Object.entries({ ...typed, ...extra, ...agent }).filter(
    ([name, value]) => value && !["out", "resume", "mcp-path", "suite"].includes(name),
  );
  return Object.fromEntries(
    kept.map(([name, value]) => [name, redact(ADDRESSES.includes(name) ? withoutCredentials(value) : value)]),
  );
}

/** The settings as typed; under --resume, on top of those of the folder's last run. */
export async function resolveSettings(typed: Typed, env: Environment): Promise<Settings> {
  const settings = parseBaseSettings(typed, env);
  if (!settings.resume) return settingsWithSuiteAndTools(typed, env);
  const instead =
    "move it away and resume with all of the last run's settings, which it held: models, trials and limits";
  const { lastRun = {} } = (await readSoundFolderFile(settings.out, instead)) ?? {};
  // A folder may be somebody else's, so it chooses no code to run, nor an address to send a key to.
  const isWithheld = ([name, value]: [string, string]): boolean =>
    /^~|\[redacted\]/.test(value) ||
    NEVER_TAKEN.includes(name) ||
    (name === "tools" && !OWN_SURFACES.has(value.toLowerCase())) ||
    (name === "base-url" && settings.provider.apiKey !== undefined) ||
    (name === "comfyui" && value !== "sandbox" && Boolean(env[HEADERS_VARIABLE]?.trim()));
  const missing = Object.entries(lastRun).filter((entry) => isWithheld(entry) && !(entry[0] in typed));
  if (missing.length > 0) {
    const flags = missing
      .map(([name, value]) => (name === "agent" ? "--agent" : `--${name} (it was ${value})`))
      .join(" and ");
    throw new SetupError(
      `To resume, pass ${flags} again: programs, nodes, secrets and where a key goes are never taken from a results folder.`,
    );
  }

  // How many trials the last run's models were to play says nothing of other models.
  const forgotten = [
    "mcp-path",
    "suite",
    ...(typed.models && typed.models !== lastRun.models ? ["trials", "seed"] : []),
  ];
  const remembered = Object.entries(lastRun).filter(([name]) => !forgotten.includes(name));
  return settingsWithSuiteAndTools({ ...Object.fromEntries(remembered), ...typed }, env);
}
