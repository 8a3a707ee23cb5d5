import { Problem } from "./problem.ts";

const GITHUB_ISSUER = "https://token.actions.githubusercontent.com";

export interface Config {
  /** The public address that OIDC audiences name. Without it, the address that the request came to. */
  url: string | undefined;
  operatorToken: string | undefined;
  issuer: string;
  /** The ids of the GitHub owners that may upload; anybody, if there are none. */
  owners: string[];
  cohort: string | undefined;
  community: { repositoryId: string; workflow: string } | undefined;
  uploadsPerHour: number;
}

/** Reads the hub's variables. An empty one counts as not set. */
export function readConfig(env: Record<string, unknown>): Config {
  const refuse = (detail: string): Problem => new Problem(500, "misconfigured", detail);
  const read = (name: string, shape: RegExp, expected: string): string | undefined => {
    const value = String(env[`ARENA_HUB_${name}`] ?? "")
      .trim()
      .replace(/^(["'])(.*)\1$/, "$2");
    if (value && !shape.test(value)) throw refuse(`ARENA_HUB_${name} must be ${expected}.`);
    return value || undefined;
  };
  const repositoryId = read("COMMUNITY_REPOSITORY_ID", /^\d+$/, "the repository's numeric id");
  const workflow = read(
    "COMMUNITY_WORKFLOW",
    /^[^/]+\/[^/]+\/\.github\/workflows\/[^@]+@refs\/heads\/.+$/,
    "like OWNER/NAME/.github/workflows/FILE@refs/heads/main",
  );
  if (!repositoryId !== !workflow)
    throw refuse("Set both ARENA_HUB_COMMUNITY_REPOSITORY_ID and ARENA_HUB_COMMUNITY_WORKFLOW, or neither.");
  return {
    url: read(
      "URL",
      /^https?:\/\/[\w.:[\]-]+\/?$/,
      "an address with no path, such as https://arena.example.org",
    )?.replace(/\/$/, ""),
    operatorToken: read("TOKEN", /^[\x21-\x7e]+$/, "ASCII without spaces"),
    issuer: read("OIDC_ISSUER", /^https?:\/\/\S+$/, "an address")?.replace(/\/$/, "") ?? GITHUB_ISSUER,
    owners: read("OWNERS", /^[\d\s,]+$/, "numeric GitHub owner ids, with commas between them")?.match(/\d+/g) ?? [],
    cohort: read("COHORT", /^[0-9a-f]{16}$/, "a cohort's key of 16 hex digits"),
    community: repositoryId && workflow ? { repositoryId, workflow } : undefined,
    uploadsPerHour: Number(read("UPLOADS_PER_HOUR", /^\d+$/, "a whole number") ?? 600),
  };
}
