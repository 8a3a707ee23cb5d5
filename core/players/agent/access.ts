import pLimit from "p-limit";
import type { Episode } from "../../episode/episode.ts";
import { isObject } from "../../record/json.ts";
import { AgentLog } from "./log.ts";
import { type CallTool, serveSurface } from "./mcp-server.ts";

/** An agent's two ways to the server: the witness itself, and the surface's tools. */
export interface Access {
  comfyUrl: string;
  mcpUrl: string;
  log: AgentLog;
  /** Throws what has broken behind either. */
  check(): void;
  /** Drops the calls that have not begun, and waits for the one that has. */
  drain(): Promise<void>;
  close(): Promise<void>;
}

const NOT_RUN = { ok: false, text: "The task is over, so this call was not run." };

export async function openAccess(episode: Episode): Promise<Access> {
  const { witness, notes } = episode;
  const { share, redact, surface } = episode.context;
  const log = new AgentLog(notes.transcript, share, redact);
  // One call at a time, so that the witness knows which call each of the tools' requests is for.
  const inLine = pLimit(1);
  const failures: unknown[] = [];
  let isCalling = false;
  let isDraining = false;

  const callTool: CallTool = async (name, given) => {
    if (isDraining || log.isFull || failures.length > 0) return NOT_RUN;
    const writes = witness.toolWrites();
    const args = isObject(given) ? given : undefined;
    const call = { id: `call_${log.calls + 1}`, name, args, raw: JSON.stringify(given), repairs: [] };
    log.hasReached = isCalling = true;
    try {
      const done = await episode.execute(call, log.calls);
      log.addCall(done, witness.toolWrites() > writes);
      return args ? done : { ok: false, text: "The arguments must be a JSON object." };
    } catch (error) {
      failures.push(error);
      return NOT_RUN;
    } finally {
      isCalling = false;
    }
  };
  const comfyUrl = await witness.openAgentEndpoint({
    place: () => log.calls + Number(isCalling) - 0.5,
    admit(isWrite) {
      log.hasReached = true;
      if (isWrite) log.countWrite();
      return !log.isFull;
    },
    log: (request, isWrite) => log.addRequest(request, isWrite),
  });
  const mcp = await serveSurface(surface, (name, args) => inLine(callTool, name, args));
  return {
    comfyUrl,
    mcpUrl: mcp.url,
    log,
    check() {
      if (failures.length > 0) throw failures[0];
      episode.checkServices();
    },
    async drain() {
      isDraining = true;
      await inLine(() => {});
      isDraining = false;
    },
    close() {
      isDraining = true;
      return mcp.close();
    },
  };
}
