import { describe, expect, test } from "vitest";
import { parseSettings } from "../../core/run/settings.ts";
import { NEVER, quiet } from "../../test/support/arena.ts";
import { JOBS, profileOf } from "../../test/support/profiles.ts";
import { failure, fakeProvider, ollamaReply, openAiReply } from "../../test/support/provider.ts";
import { examine } from "./doctor.ts";
import { checkAgentTime } from "./timing.ts";

/** A model that moves the doctor's clock as it loads, reads and writes. It keeps the last system prompt in a cache. */
async function modelAt({ writes, reads, loadMs = 0, latencyMs = 0, countsTokens = true, thinks = false }) {
  let [ms, cached, isLoaded] = [0, "", false];
  const load = () => {
    ms += isLoaded ? 0 : loadMs;
    isLoaded = true;
  };
  const reply = ({ messages, max_tokens, options }, dialect) => {
    load();
    const read = Math.round(messages.map(({ content }) => content).join("").length / 4);
    const written = max_tokens ?? options.num_predict;
    const readMs = messages[0].content === cached ? 0 : (1000 * read) / reads;
    const writeMs = (1000 * written) / writes;
    cached = messages[0].content;
    ms += latencyMs + readMs + writeMs;
    const message = { [thinks ? "reasoning" : "content"]: "the ".repeat(written) };
    const usage = countsTokens ? { prompt_tokens: read, completion_tokens: written } : null;
    if (dialect === "openai") return openAiReply(message, { usage, finish: "length" });
    const durations = { prompt_eval_duration: readMs * 1e6, eval_duration: writeMs * 1e6 };
    return ollamaReply(message, { prompt_eval_count: read, eval_count: written, done_reason: "length", ...durations });
  };
  const route = (_path, body) => void (body.messages?.length === 0 && load());
  return Object.assign(await fakeProvider(reply, { route }), { now: () => ms });
}

async function doctor(typed, now) {
  const progress = quiet();
  const warnings = [];
  const settings = parseSettings({ comfyui: "sandbox", tools: "direct", scenarios: "queue", ...typed }, {});
  const warn = (line) => warnings.push(line);
  const isWell = await examine(settings, { progress: { ...progress, warn }, signal: NEVER, now });
  return { isWell, said: progress.lines.join("\n"), warned: warnings.join("\n") };
}

async function doctorOn(api, speed, typed) {
  const provider = await modelAt(speed);
  return { ...(await doctor({ ...provider[api], ...typed }, provider.now)), provider };
}

describe("a model's speed", () => {
  const speed = { writes: 40, reads: 300, loadMs: 25_000, latencyMs: 500 };

  test("on Ollama is told apart from its loading", async () => {
    expect((await doctorOn("ollama", speed)).said).toContain(
      "writes about 40 tokens a second, and reads about 300 tokens a second. It loaded in 25 s",
    );
  });

  test("on another server is told apart from latency and a slow first reply", async () => {
    expect((await doctorOn("openai", speed)).said).toMatch(
      /writes about 40 tokens a second, and reads about (29|30)0 tokens a second\. Its first reply took 25 s longer/,
    );
  });

  test("is estimated from the text where the provider reports no usage", async () => {
    expect((await doctorOn("openai", { ...speed, countsTokens: false })).said).toMatch(
      /writes about 40 tokens a second.* reports no usage/,
    );
  });

  test("is a floor where latency hides it", async () => {
    expect((await doctorOn("openai", { ...speed, reads: 1e5 })).said).toMatch(/reads at least \d+ tokens/);
  });

  test("takes two short requests of a very slow model", async () => {
    const { said, provider } = await doctorOn("ollama", { writes: 0.5, reads: 2 });
    expect(said).toContain("writes about 0.5 tokens a second, and reads about 2 tokens a second");
    expect(provider.chats).toHaveLength(2);
  });

  test("is measured on short replies, whatever --extra allows", async () => {
    const { provider } = await doctorOn("openai", speed, { extra: '{"max_tokens": 9000}' });
    expect(Math.max(...provider.chats.map(({ max_tokens }) => max_tokens))).toBe(112);
  });

  test("leaves the GPU free afterwards", async () => {
    expect([...(await doctorOn("ollama", speed)).provider.loaded]).toEqual([]);
  });

  test.each([
    ["a failure", failure(500, "broken"), /could not be timed: .*broken/],
    ["an empty reply", openAiReply({ content: "" }, { usage: null }), /could not be timed: it wrote nothing/],
  ])("is not made up from %s", async (_what, reply, warning) => {
    const { said, warned } = await doctor((await fakeProvider([reply])).openai);
    expect(warned).toMatch(warning);
    expect(said).not.toContain("tokens a second");
  });

  test("is not asked of a baseline", async () => {
    expect((await doctor({ models: "baseline:idle" })).said).not.toMatch(/Timing|tokens a second/);
  });
});

describe("the time limit", () => {
  const slow = { writes: 4, reads: 10 };

  test("is no worry for a fast model", async () => {
    const { said, warned } = await doctorOn("ollama", { writes: 50, reads: 1_000 }, { scenarios: "all" });
    expect(said).toContain("the time limit leaves pebble:4b room");
    expect(warned).toBe("");
  });

  test("is a warning for a slow one, and no fault of the set-up", async () => {
    expect(await doctorOn("ollama", slow, { "scenario-timeout-ms": "60000" })).toMatchObject({
      isWell: true,
      warned: expect.stringContaining("The time limit would decide pebble:4b's score"),
    });
  });

  test("leaves room at the value that the warning names", async () => {
    const { warned } = await doctorOn("ollama", slow);
    const [, enough] = warned.match(/--scenario-timeout-ms (\d+)/);
    expect((await doctorOn("ollama", slow, { "scenario-timeout-ms": enough })).warned).toBe("");
  });

  test("is judged on the longest of the scenarios", async () => {
    const { warned } = await doctorOn("ollama", slow, { scenarios: "queue,multiout" });
    expect(warned).toContain("a faultless solution of multiout");
  });

  test("allows for thinking", async () => {
    const speed = { writes: 4, reads: 1_000 };
    expect((await doctorOn("openai", speed)).warned).toBe("");
    expect((await doctorOn("openai", { ...speed, thinks: true })).warned).toContain("300 tokens of thinking");
  });

  test("is judged on tools that the oracle cannot use", async () => {
    const provider = await modelAt(slow);
    const typed = { ...provider.ollama, tools: profileOf([JOBS]), "scenario-timeout-ms": "30000" };
    expect((await doctor(typed, provider.now)).warned).toContain("The time limit would decide");
  });

  test.each([
    [20, "ok: the agent spent 20 s of its own time on queue, and the limit is 6 min."],
    [200, expect.stringMatching(/may decide the agent's score.*--scenario-timeout-ms 600000/)],
  ])("is held against an agent's attempt of %d s", (seconds, line) => {
    const progress = quiet();
    checkAgentTime({ scenario: "queue", seconds }, { timeoutMs: 360_000 }, progress);
    expect(progress.lines).toEqual([line]);
  });
});
