import { MAX_CALLS } from "../../episode/episode.ts";
import { leastBytesOf, type Share } from "../../record/fit.ts";
import type { Redact } from "../../record/redact.ts";
import { type AgentRequest, type Call, MAX_NAME, type Turn } from "../../record/schema.ts";
import { cut, plural } from "../../record/text.ts";

const MAX_BODY = 32_000;
const MAX_ANSWER = 2_000;
const MAX_READS_KEPT = 500;

/** What an agent did, in its transcript. It may read without end, so only so many of a turn's reads are kept. */
export class AgentLog {
  /** Whether it has made any call or request. An MCP handshake is neither: a program does that before it asks a model. */
  hasReached = false;
  /** The tool calls that are in the transcript. */
  calls = 0;
  readonly #transcript: Turn[];
  readonly #share: Share;
  readonly #redact: Redact;
  #spent = AgentLog.#nothing();

  constructor(transcript: Turn[], share: Share, redact: Redact) {
    this.#transcript = transcript;
    this.#share = share;
    this.#redact = redact;
  }

  static #nothing(): Record<"writes" | "writeBytes" | "reads" | "readBytes" | "dropped", number> {
    return { writes: 0, writeBytes: 0, reads: 0, readBytes: 0, dropped: 0 };
  }

  /** How many calls and requests of this turn have submitted, uploaded or cancelled. */
  get writes(): number {
    return this.#spent.writes;
  }

  get isFull(): boolean {
    return this.#spent.writes > MAX_CALLS || this.#spent.writeBytes > this.#share.callBytes;
  }

  countWrite(): void {
    this.#spent.writes++;
  }

  #add(turn: Turn, isWrite: boolean): boolean {
    const spent = this.#spent;
    this.hasReached = true;
    if (isWrite) spent.writeBytes += leastBytesOf(turn);
    else if (spent.reads < MAX_READS_KEPT && spent.readBytes <= this.#share.callBytes / 2) {
      spent.reads++;
      spent.readBytes += leastBytesOf(turn);
    } else {
      spent.dropped++;
      return false;
    }
    this.#transcript.push(turn);
    return true;
  }

  addCall(call: Call, isWrite: boolean): void {
    if (isWrite) this.countWrite();
    const kept = { ...call, arguments: cut(this.#redact(call.arguments), MAX_BODY) };
    if (this.#add(kept, isWrite)) this.calls++;
  }

  addRequest(sent: Omit<AgentRequest, "role" | "times">, isWrite: boolean): void {
    const fit = (text: string, limit: number): string => structuredClone(cut(this.#redact(text), limit));
    const request: AgentRequest = {
      role: "request",
      ...sent,
      path: fit(sent.path, MAX_NAME),
      body: fit(sent.body, MAX_BODY),
      text: fit(sent.text, MAX_ANSWER),
      times: 1,
    };
    const earlier = isWrite ? undefined : this.#repeatedBy(request);
    if (earlier) earlier.times++;
    else this.#add(request, isWrite);
  }

  /** The same read with the same answer, since the agent last did anything but read. */
  #repeatedBy({ method, path, status, text }: AgentRequest): AgentRequest | undefined {
    const isRead = (turn: Turn): boolean => turn.role === "request" && turn.method === method;
    const since = this.#transcript.findLastIndex((turn) => !isRead(turn)) + 1;
    const reads = this.#transcript.slice(since) as AgentRequest[];
    return reads.find((read) => read.path === path && read.status === status && read.text === text);
  }

  endTurn(): void {
    const { dropped } = this.#spent;
    if (dropped > 0) this.#transcript.push({ role: "remark", text: `Not shown: ${plural(dropped, "more read")}.` });
    this.#spent = AgentLog.#nothing();
  }
}
