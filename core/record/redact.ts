import { MAX_STDERR } from "./schema.ts";
import { cutStart, escapeRegExp } from "./text.ts";

export type Redact = (text: string) => string;

/** Shorter "keys" are the placeholders that local servers take, and would match ordinary text. */
export const MIN_SECRET_LENGTH = 8;

/** Removes the given secrets, the home folder and any URL's credentials from text. */
export function createRedactor(options: { secrets: (string | undefined)[]; home?: string }): Redact {
  const spellings = (text: string): string[] => [text, JSON.stringify(text).slice(1, -1), encodeURIComponent(text)];
  const secrets = options.secrets
    .flatMap((secret) => (secret && secret.length >= MIN_SECRET_LENGTH ? spellings(secret) : []))
    .sort((a, b) => b.length - a.length);
  const home =
    options.home && options.home.length > 3
      ? new RegExp(`(?<![\\w.])${options.home.split(/[\\/]/).map(escapeRegExp).join("[\\\\/]{1,4}")}(?![\\w-])`, "gi")
      : undefined;
  return (text) => {
    const clean = secrets
      .reduce((result, secret) => result.replaceAll(secret, "[redacted]"), text)
      .replace(/:\/\/[^\s/"']{1,512}@/g, "://[redacted]@");
    return home ? clean.replace(home, "~") : clean;
  };
}

function replacePaths(text: string, replace: (path: string) => string): string {
  return text
    .replace(
      /(['"])((?:[A-Za-z]:[\\/]|\\\\|\/)[^'"\n]*[\\/][^'"\n]*)\1/g,
      (_all, quote, path) => quote + replace(path) + quote,
    )
    .replace(
      /(?<![\w:/.\\])(?:[A-Za-z]:[\\/]|\\\\|\/)(?:[^\s'"\\/,;]+(?: [^\s'"\\/,;]+){0,2}[\\/]+)+[^\s'",;]*/g,
      replace,
    );
}

/** Replaces absolute paths in a message from the server, whose folders we do not know. */
export function hidePaths(text: string): string {
  return replacePaths(text, () => "[path]");
}

/** The end of a program's standard error, once redacted. Files keep their names, or a stack trace would say nothing. */
export function shownStderr(stderr: string): string {
  const local = stderr.trim().replace(/\bfile:\/\/(?=\/)/g, "");
  return cutStart(
    replacePaths(local, (path) => path.replace(/^.*[\\/]/s, "[path]/")),
    MAX_STDERR,
  );
}
