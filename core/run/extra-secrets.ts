const SECRET_NAME = /key|token|secret|password|auth|credential|cookie|^sig(nature)?$/i;
const SCHEME = /\b(Bearer|Basic)\s+([^\s"',]+)/gi;
const PARAMETER = /[?&]([^=&#\s]+)=([^&#\s]+)/g;
/** How OpenAI, Anthropic, OpenRouter, Groq, xAI, Hugging Face and Google start their keys. */
const KEY_FORM = /\b(?:sk-|gsk_|xai-|hf_|AIza)[\w-]{20,}/g;

/** A server may repeat a credential without what stands around it. */
function credentialsIn(text: string): string[] {
  const schemed = [...text.matchAll(SCHEME)].filter(
    // "Basic" is also an ordinary word.
    ([, scheme = "", token = ""]) => /bearer/i.test(scheme) || Buffer.from(token, "base64").includes(":"),
  );
  const parameters = [...text.matchAll(PARAMETER)].filter(([, name = ""]) => SECRET_NAME.test(name));
  return [
    ...schemed.map(([, , token = ""]) => token),
    ...parameters.flatMap(([, , value = ""]) => [value, new URLSearchParams(`value=${value}`).get("value") ?? ""]),
    ...(text.match(KEY_FORM) ?? []),
  ];
}

/** The secrets in --extra or a profile: whatever is under a name such as "api_key", and what looks like a credential anywhere. */
export function secretsIn(value: unknown, isSecret = false): string[] {
  if (typeof value === "string") return [...(isSecret ? [value] : []), ...credentialsIn(value)];
  return Object.entries(value ?? {}).flatMap(([name, item]) => secretsIn(item, isSecret || SECRET_NAME.test(name)));
}
