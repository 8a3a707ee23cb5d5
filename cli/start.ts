import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { BASELINES } from "../core/players/baselines.ts";
import { gather } from "../core/run/options.ts";
import { resolveSettings } from "../core/run/resume.ts";
import { parsePort } from "../core/run/typed.ts";
import { uploadSigned } from "../core/share/folder.ts";
import { Hub } from "../core/share/hub.ts";
import { signFolder } from "../core/store/results/signing.ts";
import { hasCode, SetupError } from "../core/system/errors.ts";
import { startHub } from "../hub/src/node.ts";
import { play } from "./playing.ts";
import { announceAndWait } from "./serving.ts";
import { Terminal } from "./terminal.ts";

// `npm start`: the whole job on one machine, with whatever it has.

async function start(terminal: Terminal, args: string[]): Promise<void> {
  if (args.some((arg) => arg !== "--once")) {
    throw new SetupError(
      "`npm start` takes only --once, and the ARENA_ variables. For flags, use `npm run arena -- --help`.",
    );
  }
  const given = gather(() => undefined, terminal.env);
  const typed = { models: BASELINES.join(), comfyui: "sandbox", ...given };
  const port = parsePort(terminal.env.PORT?.trim() || "8787", "PORT");
  terminal.say(
    given.models
      ? `Models: ${given.models}, from ARENA_MODELS.`
      : "Models: the scripted baselines, because ARENA_MODELS is not set. No LLM is involved.",
  );
  terminal.say(
    given.comfyui
      ? "Server: the one in COMFYUI_URL."
      : "Server: the sandbox, a stand-in for ComfyUI, because COMFYUI_URL is not set.",
  );
  const settings = await resolveSettings(typed, terminal.env);
  const { trials } = await play(terminal, settings);

  const { out } = settings;
  const token = randomUUID();
  const hubAt = (at: number) =>
    startHub({
      port: at,
      host: "127.0.0.1",
      db: join(out, "hub.db"),
      env: { ARENA_HUB_TOKEN: token, ARENA_HUB_COHORT: trials[0]?.cohort.key, ARENA_HUB_UPLOADS_PER_HOUR: "1000000" },
    });
  const hub = await hubAt(port).catch((error) => (hasCode(error, "EADDRINUSE") ? hubAt(0) : Promise.reject(error)));
  try {
    // This hub is on loopback, so suite folders' records stay on the machine.
    const signing = await signFolder(out, terminal.warn);
    const { sent, rejected, problems } = await uploadSigned(out, signing, new Hub(hub.url), async () => token);
    terminal.sayLeftOut([...rejected, ...problems]);
    terminal.say(`Signed records on the embedded hub, which scored them again: ${sent.length}.`);
    if (!given.models || !given.comfyui)
      terminal.say(
        "Next, try a real model on a real server: npm run arena -- --models qwen3:4b --comfyui http://127.0.0.1:8188",
      );
    else terminal.say("Next, see how steady the scores are: npm run arena -- --trials 5");
    if (args.includes("--once"))
      return terminal.say(
        `Leaderboard: ${hub.url} (closing, because of --once). Pictures: ${join(out, "leaderboard-light.svg")}`,
      );
    await announceAndWait(terminal, `Leaderboard: ${hub.url} (Ctrl-C to stop)`);
  } finally {
    await hub.close();
  }
}

const terminal = new Terminal(process.env, process);
await start(terminal, process.argv.slice(2)).catch((error) => terminal.failWith(error));
process.exitCode = terminal.exitCode;
