// URLSearchParams escapes brackets and quotes, so a name cannot end a link or an attribute.

/** `address` has the parameters of /badge.svg. Those that are undefined are left out. */
export function badgeMarkdown(hubUrl: string, address: Record<string, string | undefined>): string {
  const query = new URLSearchParams(Object.entries(address).flatMap(([name, value]) => (value ? [[name, value]] : [])));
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
