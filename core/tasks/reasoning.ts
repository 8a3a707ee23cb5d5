const NAME = "(?:[a-z]{1,12}:)?(?:think|thinking|thoughts?|reasoning)";
// In square brackets only this one word is a tag: "[Reasoning]" is a heading.
const OPENING = String.raw`[<◁]${NAME}[>▷]|\[THINK\]|<\|START_THINKING\|>|<\|channel>thought`;
const CLOSING = String.raw`[<◁]/${NAME}[>▷]|\[/THINK\]|<\|END_THINKING\|>|<channel\|>`;
const TAG = new RegExp(`(${OPENING})|${CLOSING}`, "gi");

/**
 * A reply without its reasoning. A block that is never closed runs to the end. One that is only closed runs from the
 * start, since some chat templates write the opening tag themselves.
 */
export function withoutReasoning(reply: string): string {
  let kept = "";
  let from = 0;
  let isOpen = false;
  for (const { 0: tag, 1: opening, index } of reply.matchAll(TAG)) {
    if (!isOpen) kept = opening ? `${kept}${reply.slice(from, index)}\n` : "";
    isOpen = opening !== undefined;
    from = index + tag.length;
  }
  return (isOpen ? kept : kept + reply.slice(from)).trim();
}
