import { isObject } from "../record/json.ts";
import { blankInfo, SELF_HOSTED } from "../record/model-info.ts";
import type { Sampling } from "../record/schema.ts";
import { isPrivateHost } from "../system/endpoint.ts";
import { chatCompletions } from "./chat-completions.ts";
import { type Exchange, openConversation, type Speaker } from "./conversation.ts";
import type { Dialect } from "./dialect.ts";
import { StreamStopped } from "./events.ts";
import { type Failure, failureIn, replyToFailure } from "./failures.ts";
import { adapt, type Manner, replayed, type Sent, without } from "./manner.ts";
import type { Model } from "./model.ts";
import type { Api, Provider } from "./provider.ts";
import { responses } from "./responses.ts";
import { faultOfCut, limitsIn, limitWithin, type Room, roomAfter } from "./room.ts";
import { type Answer, send, withKey } from "./transport.ts";
import { believed, usageOf, WireUsage } from "./usage.ts";

export function dialectOf(api: Api): Dialect {
  return api === "responses" ? responses : chatCompletions;
}

/** A model as its server knows it. */
export interface Served {
  name: string;
  /** What requests call it, where its name hides a part of that. */
  id: string;
  window: number | undefined;
  isReachable(): Promise<boolean>;
}

class OpenAiModel {
  readonly #provider: Provider;
  readonly #served: Served;
  readonly #dialect: Dialect;
  readonly #manner: Manner;
  /** Once the model has replied, another limit would put its trials in two rows. */
  #hasReplied = false;

  constructor(provider: Provider, served: Served, sampling: Sampling) {
    this.#provider = provider;
    this.#served = served;
    this.#dialect = dialectOf(provider.api);
    this.#manner = { sampling, streams: provider.streams, isModeFixed: false, refused: new Set() };
  }

  /** Lowers the run's limit, where it would leave the conversation less than half of the window. */
  #fitLimit(window: number | undefined): void {
    const { sampling } = this.#manner;
    if (this.#hasReplied || Object.keys(limitsIn(sampling.extra)).length > 0) return;
    if (!window || (sampling.maxOutputTokens ?? 0) <= limitWithin(window)) return;
    sampling.maxOutputTokens = limitWithin(window);
    this.#provider.warn?.(
      `${this.#served.name} is served with a window of ${window} tokens, so --max-output-tokens is lowered to ${sampling.maxOutputTokens} for it.`,
    );
  }

  async #send(exchange: Exchange, streams: boolean, room: Room | undefined): Promise<{ answer: Answer; sent: Sent }> {
    const dialect = this.#dialect;
    const sampling = { ...this.#manner.sampling };
    const extras = without(dialect.extras(streams), this.#manner.refused);
    const messages = replayed(exchange.messages, this.#manner);
    const limitField = sampling.maxOutputField ?? dialect.limitField;
    const limitFields = [limitField, ...Object.keys(limitsIn(sampling.extra))];
    const body = {
      [limitField]: sampling.maxOutputTokens,
      temperature: sampling.temperature ?? undefined,
      ...extras,
      ...sampling.extra,
      ...(room && Object.fromEntries(limitFields.map((name) => [name, room.limit]))),
      ...dialect.request(messages, exchange.toolbox),
      model: this.#served.id,
      stream: streams,
    };
    const sending = { body, signal: exchange.signal, assemble: dialect.assemble };
    const answer = await send(withKey(this.#provider), dialect.path, sending);
    return { answer, sent: { sampling, streams, extras: Object.keys(extras), messages } };
  }

  /** Some servers count nothing in a stream, and a cap cannot be kept without figures. */
  #needsPlainReplies({ body, wasStreamed }: Answer): boolean {
    const lacksFigures = wasStreamed && isObject(body) && !usageOf(WireUsage.parse(body.usage)).inputTokens;
    return lacksFigures && this.#provider.needsUsage && this.#manner.streams && !this.#manner.isModeFixed;
  }

  /** Asks until the request is one that the provider takes. `onBadStream` comes before the error of a broken stream. */
  async #ask(exchange: Exchange, mayStream: boolean, onBadStream: () => void): ReturnType<Speaker["ask"]> {
    const manner = this.#manner;
    const overflow = (failure: Failure) => ({ reply: replyToFailure({ ...failure, means: "context_overflow" }) });
    let room: Room | undefined;
    this.#fitLimit(this.#served.window);
    for (;;) {
      const { answer, sent } = await this.#send(exchange, manner.streams && (mayStream || manner.isModeFixed), room);
      const limit = Object.values(limitsIn(sent.sampling.extra)).at(-1) ?? sent.sampling.maxOutputTokens;
      const failure = failureIn(answer, this.#provider.api);
      if (failure?.means === "no_room") {
        this.#fitLimit(failure.figures.window);
        if (manner.sampling.maxOutputTokens !== sent.sampling.maxOutputTokens) continue;
        room = roomAfter(failure.figures, limit ?? 0, room);
        if (room) continue;
        return overflow(failure);
      }
      if (failure?.means === "bad_stream") onBadStream();
      if (failure && adapt(manner, sent, failure)) continue;
      if (failure) return { reply: replyToFailure(failure) };

      if (this.#needsPlainReplies(answer)) {
        manner.streams = false;
        continue;
      }
      this.#hasReplied = true;
      const { reply, message, isCut } = this.#dialect.read(answer.body, exchange.readCall, exchange.toolbox);
      const usage = believed(reply.usage, this.#served.name, this.#provider.warn);
      return { message, reply: { ...reply, usage, fault: isCut ? faultOfCut(usage, limit, room) : reply.fault } };
    }
  }

  /** After a stream that hid its error, the retry is a plain request, which gets it. */
  speaker(): Speaker {
    let wasBadStream = false;
    const onBadStream = (): void => {
      wasBadStream = true;
      // Where replies vary, that retry is a second try, which a model must not get after each of its mistakes.
      if (this.#manner.sampling.temperature && !this.#manner.isModeFixed) this.#manner.streams = false;
    };
    return {
      ask: (exchange) => {
        const mayStream = !wasBadStream;
        wasBadStream = false;
        return this.#ask(exchange, mayStream, onBadStream).catch((error) => {
          if (error instanceof StreamStopped && error.hidesError) onBadStream();
          throw error;
        });
      },
    };
  }
}

export function connectOpenAi(provider: Provider, served: Served): Model {
  const { limitField } = dialectOf(provider.api);
  const sampling: Sampling = { ...provider.sampling, contextTokens: null, maxOutputField: limitField };
  const { hostname } = new URL(provider.endpoint.url);
  const info = blankInfo({
    name: served.name,
    api: "openai",
    tier: provider.tier,
    provider: isPrivateHost(hostname) ? SELF_HOSTED : hostname,
    sampling,
  });
  const model = new OpenAiModel(provider, served, sampling);
  return {
    info: () => info,
    converse: (briefing) => openConversation(briefing, model.speaker()),
    isReachable: served.isReachable,
  };
}
