// URLSearchParams escapes brackets and quotes, so a name cannot end a link or an attribute.

/** With an `owner`, the badge is pinned to that owner's own trials. */
export function badgeMarkdown(
  hubUrl: string,
  { cohort, model, owner }: { cohort?: string; model: string; owner?: string },
): string {
  const query = new URLSearchParams({ model, ...(owner && { owner }), ...(cohort && { cohort }) });
  return `[![Comfy Arena score](${hubUrl}/badge.svg?${query})](${hubUrl}/model?${query})`;
}

export function leaderboardSnippet(hubUrl: string, cohort: string | undefined): string {
  const picture = (theme: string): string =>
    `${hubUrl}/leaderboard.svg?${new URLSearchParams({ theme, ...(cohort && { cohort }) })}`;
  return [
    "<picture>",
    `  <source media="(prefers-color-scheme: dark)" srcset="${picture("dark")}">`,
    `  <img alt="Comfy Arena leaderboard" src="${picture("light")}">`,
    "</picture>",
  ].join("\n");
}
