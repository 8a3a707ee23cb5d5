import type { Child } from "hono/jsx";
import { callsOf } from "../../../../core/record/profile.ts";
import type { AgentRequest, Call, Turn } from "../../../../core/record/schema.ts";
import { cut, oneLine } from "../../../../core/record/text.ts";
import { useAnchor } from "../visit.ts";
import { type Element, LeftOut, Text, useFitting } from "./basics.tsx";

const MAX_REPAIRS = 1_000;
const SPEAKERS = {
  user: "The next turn",
  nudge: "Reminder from the arena",
  retry: "The request was sent again",
  stderr: "The agent's standard error",
  remark: "The agent's own log",
};

export function Folded({ label, text }: { label: string; text: string }): Element {
  return (
    <details>
      <summary>{label}</summary>
      <Text of={text} />
    </details>
  );
}

function Exchange(props: {
  id?: string;
  title: Child;
  sent: string;
  isOk: boolean;
  outcome: string;
  text: string;
}): Element {
  return (
    <li id={props.id} class={props.isOk ? "call" : "call failed"}>
      <h3>{props.title}</h3>
      {props.sent && <Text of={props.sent} />}
      <h3>{props.outcome}</h3>
      <Text of={props.text} />
    </li>
  );
}

function ToolCall({ call, index }: { call: Call; index: number }): Element {
  const behind = call.tool !== null && call.tool !== call.function ? [call.tool, call.action].filter(Boolean) : [];
  const title = (
    <>
      Call {index + 1}: <code>{oneLine(call.function)}</code>
      {behind.length > 0 && [" → ", <code>{oneLine(behind.join(" "))}</code>]}
      {call.repairs.length > 0 && (
        <small>{oneLine(cut(`Mended first: ${call.repairs.join("; ")}`, MAX_REPAIRS))}</small>
      )}
    </>
  );
  return (
    <Exchange
      id={useAnchor(`call-${index + 1}`)}
      title={title}
      outcome={call.ok ? "Result" : "Error"}
      sent={call.arguments}
      isOk={call.ok}
      text={call.text}
    />
  );
}

function Request({ method, path, times, body, status, text }: AgentRequest): Element {
  const title = oneLine(`Own request to ComfyUI: ${method} ${path}${times > 1 ? `, ${times} times` : ""}`);
  return <Exchange title={title} sent={body} isOk={status < 400} outcome={`HTTP ${status}`} text={text} />;
}

/** `isTask` marks the first message, which the page has shown already. */
function Message({ turn, isTask }: { turn: Exclude<Turn, Call | AgentRequest>; isTask: boolean }): Element | null {
  if (turn.role === "system" || isTask) {
    return (
      <li>
        <Folded label={isTask ? "The task, as it was sent" : "System prompt"} text={turn.text} />
      </li>
    );
  }
  const reasoning = turn.role === "assistant" && turn.reasoning;
  if (!turn.text && !reasoning) return null;
  return (
    <li class={turn.role}>
      <h3>{turn.role === "assistant" ? "Reply" : SPEAKERS[turn.role]}</h3>
      {reasoning && <Folded label="Reasoning" text={reasoning} />}
      {turn.text && <Text of={turn.text} />}
    </li>
  );
}

/** Every text is as it was written: parsed and printed again, a call could look other than the model made it. */
export function Transcript({ turns }: { turns: Turn[] }): Element {
  const task = turns.find(({ role }) => role === "user");
  const calls = new Map(callsOf(turns).map((call, index) => [call, index]));
  const item = (turn: Turn): Element => {
    if (turn.role === "tool") return <ToolCall call={turn} index={calls.get(turn) ?? 0} />;
    return turn.role === "request" ? <Request {...turn} /> : <Message turn={turn} isTask={turn === task} />;
  };
  // The last has the answer, so it is always shown.
  const first = useFitting(turns.slice(0, -1));
  return (
    <ol class="transcript">
      {first.map(item)}
      <LeftOut count={turns.length - 1 - first.length} />
      {turns.slice(-1).map(item)}
    </ol>
  );
}
