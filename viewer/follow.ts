// The viewer's one script. It runs in the browser, as the text of these functions, so they use nothing else.

/** An element's children, each by what tells it from its siblings when others come and go around it. */
function keyChildren(parent: Element): Map<string, ChildNode> {
  const keyed = new Map<string, ChildNode>();
  const counts = new Map<string, number>();
  for (const node of parent.childNodes) {
    const parts = [node.nodeName];
    if (node instanceof Element) {
      const field = node.querySelector("select, input:not([type=hidden])") ?? node;
      // One with a class is known by that, and its summary may change.
      const summary = node.querySelector(":scope:not([class]) > summary");
      parts.push(node.id, node.className, field.getAttribute("name") ?? "", summary?.textContent ?? "");
    }
    const kind = JSON.stringify(parts);
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    keyed.set(kind + counts.get(kind), node);
  }
  return keyed;
}

/** Makes `shown` read as `fresh` does. Its nodes stay, and with them what is typed, opened, scrolled and in focus. */
function patch(shown: Node, fresh: Node): void {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element && fresh instanceof Element)) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  const chosen = shown instanceof HTMLSelectElement ? shown.value : "";
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const [own, wanted] = [keyChildren(shown), keyChildren(fresh)];
  for (const [key, node] of own) if (!wanted.has(key)) node.remove();
  let next = shown.firstChild;
  for (const [key, node] of wanted) {
    const kept = own.get(key);
    if (kept) patch(kept, node);
    if (kept === next) next = kept.nextSibling;
    else shown.insertBefore(kept ?? node, next);
  }
  if (shown instanceof HTMLSelectElement) shown.value = chosen;
}

async function refresh(): Promise<void> {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  document.title = fresh.title;
  patch(document.body, fresh.body);
}

/** It never gives up: a run may start at any time, and the viewer may be started again. */
async function follow(): Promise<void> {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 3_000));
    if (!document.hidden) await refresh().catch(() => document.getElementById("stale")?.removeAttribute("hidden"));
  }
}

/** Keeps an open page up to date with its folder. */
export const FOLLOW_SCRIPT = `${[keyChildren, patch, refresh].join("\n")}\n(${follow})();\n`;
