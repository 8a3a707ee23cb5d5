import { Agent, fetch as undiciFetch } from "undici";

/** Node's own fetch gives up after 300 s of silence, and a slow model or a tool that renders may keep it for longer. */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

export const patientFetch = ((input, init) =>
  undiciFetch(input as string, { ...(init as object), dispatcher }) as unknown) as typeof fetch;
