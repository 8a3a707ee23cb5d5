import { existsSync } from "node:fs";
import { rm, stat, writeFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { addUsage } from "../../episode/chat.ts";
import { ANSWERED, type Episode } from "../../episode/episode.ts";
import { type Fault, NO_USAGE, UNKNOWN_USAGE } from "../../models/model.ts";
import { shownStderr } from "../../record/redact.ts";
import type { Ending, Usage } from "../../record/schema.ts";
import { cutStart } from "../../record/text.ts";
import { createIsolation } from "../../system/child.ts";
import { Outage } from "../../system/errors.ts";
import { parseHandWrittenJson, readUserText } from "../../system/user-text.ts";
import type { Budget } from "../budget.ts";
import { openAccess } from "./access.ts";
import type { AGENT_VARIABLES, AgentSettings } from "./settings.ts";
import { type Watched, watchTurn } from "./turn.ts";

/** EX_TEMPFAIL, by which a wrapper says that its provider broke. */
const PROVIDER_BROKE = 75;
const MAX_REPLY = 100_000;
const LAST_WORDS = 600;
const MAX_USAGE_BYTES = 10_000;

const figure = z.number().min(0).max(1e12).nullable().catch(null);
const Reported = z.object({ input_tokens: figure, output_tokens: figure, cost: figure });

/** What the agent says that this turn spent. Most say nothing. */
async function takeUsage(path: string): Promise<Usage> {
  try {
    if (!(await stat(path)).isFile()) return UNKNOWN_USAGE;
    const text = await readUserText(path, MAX_USAGE_BYTES);
    const { input_tokens, output_tokens, cost } = Reported.parse(parseHandWrittenJson(text));
    await rm(path);
    return { inputTokens: input_tokens, outputTokens: output_tokens, cost };
  } catch {
    return UNKNOWN_USAGE;
  }
}

/** The commonest slip: a path that holds where the arena was started, and not where the command runs. */
function adviceOn(command: string): string {
  const words = command.split(/[\s"']+/);
  const local = words.find((word) => /\w[./\\]\w|^\.[/\\]/.test(word) && !isAbsolute(word) && existsSync(word));
  return local ? ` (it runs in a new folder, so give ${local} as an absolute path)` : "";
}

function faultOf({ end, output }: Watched): Fault | undefined {
  if ("cause" in end) return end;
  if (end.status !== 0)
    return { cause: "agent_failed", detail: end.status ? `exit status ${end.status}` : `it ${end.how}` };
  return output.trim() ? undefined : { cause: "empty_reply", detail: "it printed nothing" };
}

/** Why a turn is not the agent's to answer for, if it is not. */
function outageIn({ end }: Watched, hasReached: boolean, command: string): string | undefined {
  if ("status" in end && end.status === PROVIDER_BROKE)
    return `the agent's provider broke (exit status ${PROVIDER_BROKE})`;
  if (hasReached || ("status" in end && end.status === 0)) return undefined;
  if ("how" in end) return `the agent ${end.how} before it reached the witness${adviceOn(command)}`;
  return `the agent never contacted the witness (${end.detail}), and may have gone to ComfyUI directly`;
}

/** Runs an agent's command for each turn of a task, in one folder. All that it started ends with the attempt. */
export async function playProgram(
  { command, variables }: AgentSettings,
  name: string,
  episode: Episode,
  budget: Budget,
): Promise<void> {
  const { notes, folder } = episode;
  const { redact, signal } = episode.context;
  const isolation = await createIsolation();
  const access = await openAccess(episode);
  const [configFile, usageFile] = [join(isolation.home, "arena-mcp.json"), join(isolation.home, "arena-usage.json")];
  let spent = NO_USAGE;

  const playTurn = async (message: string): Promise<Ending> => {
    signal.throwIfAborted();
    budget.check();
    const own: Record<(typeof AGENT_VARIABLES)[number], string> = {
      COMFYUI_URL: access.comfyUrl,
      ARENA_MCP_CONFIG: configFile,
      ARENA_MCP_URL: access.mcpUrl,
      ARENA_MODEL: name,
      ARENA_TURN: String(episode.turn + 1),
      ARENA_USAGE_FILE: usageFile,
    };
    notes.usage = UNKNOWN_USAGE;
    const child = isolation.start([command], { env: { ...variables, ...own }, cwd: folder, shell: true });
    child.process.stdin.end(message);
    const watched = await watchTurn(child, access, episode);
    if ("cause" in watched.end) isolation.kill();
    await access.drain();
    access.log.endTurn();

    const clean = (text: string): string => redact(stripVTControlCharacters(text)).trim();
    const stderr = shownStderr(clean(child.stderr()));
    const reply = cutStart(clean(watched.output), MAX_REPLY);
    if (stderr) notes.transcript.push({ role: "stderr", text: stderr });
    notes.transcript.push({ role: "assistant", text: reply });
    notes.finalAnswer = reply;
    const usage = await takeUsage(usageFile);
    notes.usage = spent = addUsage(spent, usage);
    const fault = faultOf(watched);
    budget.charge({ usage, fault });

    access.check();
    const outage = outageIn(watched, access.log.hasReached, command);
    if (outage) throw new Outage([outage, cutStart(stderr || reply, LAST_WORDS)].filter(Boolean).join(": "));
    return fault ?? ANSWERED;
  };

  try {
    await writeFile(configFile, JSON.stringify({ mcpServers: { comfyui: { type: "http", url: access.mcpUrl } } }));
    for (let message = episode.nextTurn(); message !== undefined; message = episode.nextTurn())
      await episode.endTurn(await playTurn(message));
  } finally {
    await isolation.close();
    await access.close();
  }
}
