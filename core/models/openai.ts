import { isObject } from "../record/json.ts";
import { blankInfo, SELF_HOSTED } from "../record/model-info.ts";
import type { Sampling } from "../record/schema.ts";
import { isPrivateHost } from "../system/endpoint.ts";
import { chatCompletions } from "./chat-completions.ts";
import { type AskProvider, openConversation, type ReplyRequest } from "./conversation.ts";
import type { Dialect } from "./dialect.ts";
import { replyToFailure, StreamStopped } from "./failures.ts";
import type { Model } from "./model.ts";
import type { Api, Provider } from "./provider.ts";
import { adaptStyle, omit, type RequestStyle, replayHistory, type SentRequest } from "./request-style.ts";
import { responses } from "./responses.ts";
import { explainCut, findLimits, findRoom, type Room } from "./room.ts";
import { type Answer, send } from "./transport.ts";
import { dropImpossibleFigures, readUsage } from "./usage.ts";

export function pickDialect(api: Api): Dialect {
  return api === "responses" ? responses : chatCompletions;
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

  /** Asks until the request is one that the provider takes. */
  async function askUntilTaken(request: ReplyRequest, mayStream: boolean): ReturnType<AskProvider> {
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
      const { reply, message, isCut } = dialect.read(answer.body, request);
      const usage = dropImpossibleFigures(reply.usage, served.name, provider.warn);
      return { message, reply: { ...reply, usage, fault: isCut ? explainCut(usage, limit, room) : reply.fault } };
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
  return {
    info: () => info,
    isReachable: served.isReachable,
    converse(briefing) {
      /** After a stream that hid its error, the retry is a plain request, which gets it. */
      let hidError = false;
      return openConversation(briefing, (request) => {
        const mayStream = !hidError;
        hidError = false;
        return askUntilTaken(request, mayStream).catch((error) => {
          hidError = error instanceof StreamStopped && error.hidesError;
          // Where replies vary, that retry is a second try, which a model must not get after each of its mistakes.
          if (hidError && sampling.temperature && !style.isModeFixed) style.streams = false;
          throw error;
        });
      });
    },
  };
}
