import type { OpenAI } from "openai";
import type { APIPromise } from "openai/core/api-promise";
import { z } from "zod";
import type { Message, ReplyRequest } from "./conversation.ts";
import { ProviderError } from "./failures.ts";
import type { Reply } from "./model.ts";
import type { Toolbox } from "./toolbox.ts";

/** One of OpenAI's two ways to ask for a reply. */
export interface Dialect {
  create(client: OpenAI, body: object): APIPromise<unknown>;
  /** The field that carries the output limit, until the provider asks for another. */
  limitField: string;
  /** The request's fields that hold the conversation and the tools. */
  request(messages: Message[], toolbox: Toolbox): object;
  /** Fields that are worth sending, and that a reply can be had without. */
  extras(isStreamed: boolean): Record<string, unknown>;
  assemble(events: AsyncIterable<unknown>): Promise<unknown>;
  /** Throws a ProviderError for a body that is no reply. `isCut` says that the reply ended at a length. */
  read(
    body: unknown,
    request: Pick<ReplyRequest, "toolbox" | "readCall">,
  ): { reply: Reply; message: Message; isCut: boolean };
}

/** A field of text, which a provider may leave out or fill with something else. */
export const OptionalText = z.string().nullish().catch(undefined);

/** The error of a reply that the provider ended, for the reason that it gives. */
export function brokenOff(reason: string): ProviderError {
  return reason === "content_filter"
    ? new ProviderError("rejected", "the provider's content filter stopped the reply")
    : new ProviderError("outage", `the provider broke off the reply (${reason})`);
}
