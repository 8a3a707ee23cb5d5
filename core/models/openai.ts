import { isObject } from "../record/json.ts";
import { blankInfo, SELF_HOSTED } from "../record/model-info.ts";
import type { Sampling } from "../record/schema.ts";
import { isPrivateHost } from "../system/endpoint.ts";
import { chatCompletions } from "./chat-completions.ts";
import { type Exchange, openConversation, type ReplyRequest } from "./conversation.ts";
import { explainCut, explainUnfinished, hidesCut, type PromptSize, requireWholePrompt } from "./cuts.ts";
import type { Dialect } from "./dialect.ts";
import { replyToFailure, StreamStopped } from "./failures.ts";
import { type Model, UNKNOWN_USAGE } from "./model.ts";
import { type Api, type Provider, RUNS_IN_CLOUD } from "./provider.ts";
import { adaptStyle, omit, type RequestStyle, replayHistory, type SentRequest } from "./request-style.ts";
import { responses } from "./responses.ts";
import { findLimits, findRoom, type Room } from "./room.ts";
import { type Answer, send } from "./transport.ts";
import { dropImpossibleFigures, readUsage } from "./usage.ts";

export function pickDialect(api: Api): Dialect {
  return api === "responses" ? responses : chatCompletions;
}

export function recognizeOllama(provider: Provider): void {
  if (provider.server === "ollama") return;
  provider.server = "ollama";
  provider.warn?.(
    `${provider.endpoint.url} is Ollama, which on this API ignores --context, may have a window of only 4096 tokens, and drops messages that do not fit. Use --api ollama.`,
  );
}

/** A model as its server knows it. */
export interface ServedModel {
  name: string;
  /** What requests call it, where its name hides a part of that. */
  id: string;
  window: number | undefined;
  isReachable(): Promise<boolean>;
}

export function connectOpenAi(provider: Provider, served: ServedModel): Model {
  const dialect = pickDialect(provider.api);
  const sampling: Sampling = { ...provider.sampling, contextTokens: null, maxOutputField: dialect.limitField };
  const style: RequestStyle = { sampling, streams: provider.streams, isModeFixed: false, refused: new Set() };
  const extraLimits = findLimits(sampling.extra);
  /** Once the model has replied, another limit would put its trials in two rows. */
  let hasReplied = false;

  /** Lowers the run's limit, where it would leave the conversation less than half of the window. */
  function fitLimit(window: number | undefined): void {
    if (!window || hasReplied || Object.keys(extraLimits).length > 0) return;
    const half = Math.max(1, Math.floor(window / 2));
    if ((sampling.maxOutputTokens ?? 0) <= half) return;
    sampling.maxOutputTokens = half;
    provider.warn?.(
      `${served.name} is served with a window of ${window} tokens, so --max-output-tokens is lowered to ${half} for it.`,
    );
  }

  async function sendOnce(request: ReplyRequest, streams: boolean, room?: Room): Promise<[Answer, SentRequest]> {
    const extras = omit(dialect.extras(streams), style.refused);
    const messages = replayHistory(request.messages, style);
    const limitField = sampling.maxOutputField ?? dialect.limitField;
    const body = {
      [limitField]: sampling.maxOutputTokens,
      temperature: sampling.temperature ?? undefined,
      ...extras,
      ...sampling.extra,
      ...(room && Object.fromEntries([limitField, ...Object.keys(extraLimits)].map((name) => [name, room.limit]))),
      ...dialect.request(messages, request.toolbox),
      model: served.id,
      stream: streams,
    };
    const sent = { sampling: { ...sampling }, streams, extras: Object.keys(extras), messages };
    const options = { signal: request.signal, assemble: dialect.assemble };
    return [await send(provider, (client) => dialect.create(client, body), options), sent];
  }

  function readReply(answer: Answer, request: ReplyRequest, limit: number | null, room?: Room): Exchange {
    const { body, wasStreamed } = answer;
    if (isObject(body) && body.system_fingerprint === "fp_ollama") recognizeOllama(provider);
    const { reply, message, isCut } = dialect.read(body, request);
    reply.usage = dropImpossibleFigures(reply.usage, served.name, provider.warn);
    if (isCut || hidesCut(reply, room?.limit ?? limit)) reply.fault = explainCut(reply.usage, limit, room);
    // These routes pass an unfinished reply off as a whole one, which has counted nothing.
    else if (provider.server === "ollama" && !wasStreamed && reply.usage.inputTokens === 0)
      reply.fault = explainUnfinished(reply);
    // vLLM's streaming parsers garble arguments that its plain ones read (vllm#21046, #38946, #45256, #51697).
    const mayBeGarbled = provider.server === "vllm" && wasStreamed && !style.isModeFixed;
    if (mayBeGarbled && !reply.fault && reply.calls.some(({ args }) => !args))
      throw new StreamStopped({ hidesError: true, message: "the stream may have garbled a call's arguments" });
    return { reply, message };
  }

  /** Asks until the request is one that the provider takes. */
  async function askUntilTaken(request: ReplyRequest, mayStream: boolean): Promise<Exchange> {
    let room: Room | undefined;
    fitLimit(served.window);
    for (;;) {
      const [answer, sent] = await sendOnce(request, style.streams && (mayStream || style.isModeFixed), room);
      const { failure } = answer;
      const limit = Object.values(extraLimits).at(-1) ?? sent.sampling.maxOutputTokens;
      if (failure?.means === "no_room") {
        fitLimit(failure.figures.window);
        if (sampling.maxOutputTokens !== sent.sampling.maxOutputTokens) continue;
        room = findRoom(failure.figures, limit ?? 0, room);
        if (room) continue;
        return { reply: replyToFailure({ ...failure, means: "context_overflow" }) };
      }
      if (failure?.means === "output_limit" && room)
        return { reply: { ...replyToFailure(failure), fault: explainCut(UNKNOWN_USAGE, limit, room) } };
      if (failure?.means === "bad_stream") throw new StreamStopped({ hidesError: true, message: failure.message });
      if (failure && adaptStyle(style, sent, failure)) continue;
      if (failure) return { reply: replyToFailure(failure) };

      // Some servers count nothing in a stream, and a cap cannot be kept without figures.
      const lacksFigures = answer.wasStreamed && isObject(answer.body) && !readUsage(answer.body.usage).inputTokens;
      if (lacksFigures && provider.needsUsage && sent.streams && !style.isModeFixed) {
        style.streams = false;
        continue;
      }
      hasReplied = true;
      return readReply(answer, request, limit, room);
    }
  }

  const { hostname } = new URL(provider.endpoint.url);
  const info = blankInfo({
    name: served.name,
    api: "openai",
    tier: provider.tier,
    provider: isPrivateHost(hostname) ? SELF_HOSTED : hostname,
    sampling,
  });
  let makingRoom: Promise<void> | undefined;
  return {
    info: () => info,
    async load(signal) {
      // LM Studio and Ollama load a model at its first request. vLLM has taken its memory before it listens.
      if (provider.server !== "vllm" && !RUNS_IN_CLOUD.test(served.id))
        makingRoom ??= provider.makeRoom?.(signal).catch(() => {});
      await makingRoom;
    },
    isReachable: served.isReachable,
    converse(briefing) {
      /** After a stream that hid its error, the retry is a plain request, which gets it. */
      let hidError = false;
      const prompts: PromptSize[] = [];
      return openConversation(briefing, async (request) => {
        const mayStream = !hidError;
        hidError = false;
        const { reply, message } = await askUntilTaken(request, mayStream).catch((error) => {
          hidError = error instanceof StreamStopped && error.hidesError;
          // Where replies vary, that retry is a second try, which a model must not get after each of its mistakes.
          if (hidError && sampling.temperature && !style.isModeFixed) style.streams = false;
          throw error;
        });
        if (reply.usage.inputTokens) {
          const endsWithUser = request.messages.at(-1)?.role === "user";
          const prompt = {
            tokens: reply.usage.inputTokens,
            endsWithUser,
            basis: `${reply.servedBy} ${style.refused.size}`,
          };
          requireWholePrompt(prompts, prompt, provider.server === "ollama");
          prompts.push(prompt);
        }
        return { reply, message };
      });
    },
  };
}
