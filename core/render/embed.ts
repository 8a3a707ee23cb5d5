// URLSearchParams escapes brackets and quotes, so a name cannot end a link or an attribute.

export function badgeMarkdown(hubUrl: string, { cohort, model }: { cohort?: string; model: string }): string {
  const query = new URLSearchParams({ model, ...(cohort && { cohort }) });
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
