// URLSearchParams escapes brackets and quotes, so a name cannot end a link or an attribute.

/** With an `owner`, the badge is pinned to that owner's own trials. */
export function badgeMarkdown(
  hubUrl: string,
  { cohort, model, owner, trust }: { cohort?: string; model: string; owner?: string; trust?: string },
): string {
  const query = new URLSearchParams({
    model,
    ...(owner && { owner }),
    ...(cohort && { cohort }),
    ...(trust && { trust }),
  });
  return `[![Comfy Arena score](${hubUrl}/badge.svg?${query})](${hubUrl}/model?${query})`;
}

/** `query` has the cohort and the filters. */
export function leaderboardSnippet(hubUrl: string, query: Record<string, string>): string {
  const picture = (theme: string): string => `${hubUrl}/leaderboard.svg?${new URLSearchParams({ theme, ...query })}`;
  return [
    "<picture>",
    `  <source media="(prefers-color-scheme: dark)" srcset="${picture("dark")}">`,
    `  <img alt="Comfy Arena leaderboard" src="${picture("light")}">`,
    "</picture>",
  ].join("\n");
}
