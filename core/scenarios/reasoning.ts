const NAME = "(?:[a-z]{1,12}:)?(?:think|thinking|thoughts?|reasoning)";
/** `<think>`, `<seed:think>`, `[THINK]` or `◁think▷`, and each with a slash. */
const TAG = new RegExp(`[<[◁](/?)(${NAME})[>\\]▷]`, "gi");

/**
 * A reply without its reasoning. A block that is never closed runs to the end. One that is only closed runs from the
 * start, since some chat templates write the opening tag themselves.
 */
export function withoutReasoning(reply: string): string {
  let kept = "";
  let from = 0;
  let open: string | undefined;
  for (const { 0: tag, 1: slash, 2: spelling = "", index } of reply.matchAll(TAG)) {
    const name = spelling.toLowerCase();
    if (open === undefined) {
      kept = slash ? "" : `${kept}${reply.slice(from, index)}\n`;
      open = slash ? undefined : name;
    } else if (slash && name === open) open = undefined;
    from = index + tag.length;
  }
  return (open === undefined ? kept + reply.slice(from) : kept).trim();
}
