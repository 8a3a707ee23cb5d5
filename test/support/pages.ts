const ENTITIES = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'" };
const unescaped = (html) => html.replace(/&(amp|lt|gt|quot|#39);/g, (entity) => ENTITIES[entity]);

/** What a page's main part says, on one line. */
export function textOf(html) {
  const main = html.slice(html.indexOf("<main>"), html.indexOf("</main>")).replace(/<p [^>]* hidden[^>]*>.*?<\/p>/, "");
  return unescaped(main.replace(/<[^>]+>/g, " ").replace(/\s+/g, " ")).trim();
}

/** Follows every link and picture from `starts`, but for the filters, which combine without end. */
export async function crawl(origin, starts = ["/"]) {
  const [seen, broken] = [new Set(starts), []];
  for (const address of seen) {
    const response = await fetch(origin + address);
    const body = await response.text();
    if (!response.ok) broken.push(`${response.status} ${address}`);
    if (!response.headers.get("content-type").includes("html")) continue;
    const links = [...body.matchAll(/ (?:href|src)="(\/[^"#]*)/g)].map(([, link]) => unescaped(link));
    for (const link of links) if (!/[?&](vram|tier|trust)=/.test(link)) seen.add(link);
  }
  return { broken, paths: [...new Set([...seen].map((address) => address.split("?")[0]))] };
}
