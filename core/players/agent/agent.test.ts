import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentOf, attemptBy } from "../../../test/support/agents.ts";
import { cli, everythingIn, ROOT, recordsIn, run, scratch } from "../../../test/support/arena.ts";
import { boat, enlarged, JPEG, png, suiteFolder } from "../../../test/support/folders.ts";
import { oraclePolicy, repliesOf } from "../../../test/support/player.ts";
import { fakeProvider } from "../../../test/support/provider.ts";
import { tampered } from "../../../test/support/tampered.ts";
import { startSandbox } from "../../comfy/sandbox/sandbox.ts";
import { parseRecord } from "../../record/envelope.ts";
import { NO_CONTACT } from "../../tasks/agents.ts";
import { suiteCalled } from "../../tasks/suites/catalog.ts";
import { rescore } from "../../tasks/suites/rescore.ts";

const counter = (kit) => kit.counts();
const reportIn = (out) => readFileSync(join(out, "arena-report.md"), "utf8");
const ofRole = ({ transcript }, role) => transcript.filter((turn) => turn.role === role);

async function slowSandbox(msPerStep) {
  const sandbox = await startSandbox({ msPerStep });
  onTestFinished(sandbox.close);
  return sandbox.url;
}

describe("the example agent", () => {
  test("passes the ladder, beside the same model in the arena's loop", async () => {
    const [suite, tools] = ["ladder@2", "direct"];
    const policy = await oraclePolicy(suiteCalled(suite), 1, "sandbox.safetensors");
    const provider = await fakeProvider(repliesOf(policy), { models: ["script"] });
    const { out } = await run({ ...provider.openai, suite, tools, seed: "1" });
    const agent = `"${process.execPath}" "${join(ROOT, "examples/agents/minimal.mjs")}"`;
    const { trials, boards } = await run(
      { agent, "agent-env": "OPENAI_BASE_URL", models: "minimal/script", tools, seed: "1", out },
      { env: { OPENAI_BASE_URL: provider.openai["base-url"] } },
    );
    expect(trials).toMatchObject([{ total: 20, usage: { inputTokens: null, outputTokens: null, cost: null } }]);
    expect(boards.map(({ cohort }) => cohort.agent)).toEqual([true, undefined]);
    expect(reportIn(out)).toMatch(/side by side[\s\S]*\| minimal\/script \| agent program, /);
  });
});

describe("what a command is given", () => {
  test("its message, its addresses and the named variables, and nothing else of its owner's", async () => {
    process.env.PLANTED_TOKEN = "planted";
    onTestFinished(() => void delete process.env.PLANTED_TOKEN);
    const tell = async ({ message, env, fs, counts }) => {
      const config = JSON.parse(fs.readFileSync(env.ARENA_MCP_CONFIG, "utf8"));
      console.log(JSON.stringify({ message, env, config, files: fs.readdirSync("."), cwd: process.cwd() }));
      return counts();
    };
    const env = { MY_KEY: "sk-a-long-secret", OTHER: "another-secret" };
    const attempt = await attemptBy(tell, "queue", { models: "a;$(b)", "agent-env": "MY_KEY", env });
    const told = JSON.parse(attempt.finalAnswer.split("\n")[0]);
    expect(told).toMatchObject({
      message: attempt.task.prompt,
      files: [],
      config: { mcpServers: { comfyui: { type: "http", url: told.env.ARENA_MCP_URL } } },
      env: { ARENA_MODEL: "a;$(b)", ARENA_TURN: "1", MY_KEY: "[redacted]" },
    });
    expect([told.env.OTHER, told.env.PLANTED_TOKEN]).toEqual([undefined, undefined]);
    expect([homedir(), "~", told.cwd]).not.toContain(told.env.HOME);
    expect([existsSync(told.cwd), existsSync(told.env.HOME)]).toEqual([false, false]);
    expect(everythingIn(attempt.out)).not.toContain(env.MY_KEY);
  });

  test("secrets, which no cut lets through and which break no record", async () => {
    const env = { LONG: `sk-${"secret".repeat(40)}`, WORD: "assistant" };
    const play = async ({ env: { LONG }, get, tool, counts }) => {
      await Promise.all([get(`/v1/${LONG}`), get(`/registry/nodes?search=${LONG}`), tool(LONG)]);
      console.error(LONG.repeat(20));
      return counts();
    };
    const { out, result } = await attemptBy(play, "queue", { "agent-env": "LONG,WORD", env });
    expect([result.verdict, reportIn(out)]).toEqual(["PASS", expect.stringContaining("queue PASS")]);
    expect(everythingIn(out)).not.toContain("secretsecret");
  });

  test("the task's files, and the same folder in a later turn", async () => {
    const suite = suiteFolder({
      "zoom/task.md": "Enlarge it.",
      "zoom/solution.json": enlarged("photo.png"),
      "zoom/task-2.md": "Now more.",
      "zoom/solution-2.json": enlarged("photo.png", 3),
      "zoom/files/photo.png": png(1),
      "zoom/files/other one.jpg": JPEG,
      "zoom/files/style.txt": "Plain.",
    });
    const play = async ({ fs, env, submit }, graphs) => {
      const files = fs.readdirSync(".").join();
      fs.writeFileSync("note", "");
      const body = new FormData();
      body.set("image", new Blob([fs.readFileSync("other one.jpg")]), "other one.jpg");
      const { name } = await (await fetch(`${env.COMFYUI_URL}/upload/image`, { method: "POST", body })).json();
      return { files, name, prompt_id: await submit(graphs[env.ARENA_TURN - 1]) };
    };
    const { result, turns } = await attemptBy(play, "zoom", {
      suite,
      data: [enlarged("photo.png"), enlarged("photo.png", 3)],
    });
    expect(result.verdict).toBe("PASS");
    expect(turns.map(({ reply }) => JSON.parse(reply))).toMatchObject([
      { files: "other one.jpg,photo.png,style.txt", name: "other one.jpg" },
      { files: "note,other one.jpg,photo.png,style.txt" },
    ]);
  });

  test("an MCP server that the SDK's own client can use, and no web page can", async () => {
    const play = async ({ env, fs }, [client, transport]) => {
      const load = new Function("path", "return import(path)");
      const { url } = JSON.parse(fs.readFileSync(env.ARENA_MCP_CONFIG, "utf8")).mcpServers.comfyui;
      const mcp = new (await load(client)).Client({ name: "test", version: "1" });
      await mcp.connect(new (await load(transport)).StreamableHTTPClientTransport(new URL(url)));
      const { status } = await fetch(url, { method: "POST", headers: { origin: "http://localhost:1" } });
      const results = await Promise.all(["get_queue", "nothing"].map((name) => mcp.callTool({ name })));
      console.log(status, (await mcp.listTools()).tools.length, results[1].isError);
      return results[0].content[0].text;
    };
    const data = ["index", "streamableHttp"].map((name) =>
      import.meta.resolve(`@modelcontextprotocol/sdk/client/${name}.js`),
    );
    const attempt = await attemptBy(play, "queue", { data });
    expect([attempt.result.verdict, attempt.finalAnswer.split("\n")[0]]).toEqual(["PASS", "403 16 true"]);
    expect(
      ofRole(attempt, "tool")
        .map(({ tool }) => tool)
        .sort(),
    ).toEqual(["get_queue", "nothing"]);
  });
});

describe("work without tools", () => {
  test.each([
    ["its history", (kit, id) => kit.until(async () => id in (await kit.get(`/history/${id}`)))],
    ["the queue", (kit) => kit.until(async () => Object.values(await kit.counts()).every((count) => count === 0))],
    ["the count of jobs", (kit) => kit.until(async () => (await kit.get("/prompt")).exec_info.queue_remaining === 0)],
    ["/api/jobs", (kit, id) => kit.until(async () => (await kit.get(`/api/jobs/${id}`)).status === "completed")],
    ["a later tool call", (kit) => kit.tool("get_system_stats")],
  ])("passes when it waits by %s", async (_how, wait) => {
    const play = `async (kit) => { const prompt_id = await kit.submit(kit.graph()); await (${wait})(kit, prompt_id); return { prompt_id }; }`;
    expect((await attemptBy(play, "generate", { comfyui: await slowSandbox(50) })).result.verdict).toBe("PASS");
  });

  test("passes when it chooses its job's id, and waits on the socket", async () => {
    const play = async ({ env, post, graph }) => {
      const prompt_id = crypto.randomUUID();
      const socket = new WebSocket(`${env.COMFYUI_URL.replace("http", "ws")}/ws?clientId=me`);
      await new Promise((resolve) => socket.addEventListener("message", resolve));
      const ended = new Promise((resolve) =>
        socket.addEventListener(
          "message",
          ({ data }) => data.includes("execution_success") && data.includes(prompt_id) && resolve(),
        ),
      );
      await post("/prompt", { prompt: graph(), prompt_id, client_id: "me" });
      await ended;
      socket.close();
      return { prompt_id };
    };
    const attempt = await attemptBy(play, "generate");
    expect(attempt.result.verdict).toBe("PASS");
    expect(ofRole(attempt, "request").map(({ method, path, status }) => `${method} ${path} ${status}`)).toEqual([
      "GET /ws?clientId=me 101",
      "POST /prompt 200",
    ]);
  });

  test("is PARTIAL when it never looks, however fast the server", async () => {
    const play = async ({ submit, graph, sleep }) => {
      const prompt_id = await submit(graph());
      await sleep(300);
      return { prompt_id };
    };
    expect((await attemptBy(play, "generate")).result).toMatchObject({
      verdict: "PARTIAL",
      reason: expect.stringContaining("without waiting"),
    });
  });

  test("needs no regenerate move, and need wait only for its last job", async () => {
    const play = async ({ message, submit, graph, until, get }) => {
      const steps = Number(message.match(/(\d+) sampling steps/)[1]);
      const [first_prompt_id, second_prompt_id] = [await submit(graph()), await submit(graph({ steps }))];
      await until(async () => second_prompt_id in (await get(`/history/${second_prompt_id}`)));
      return { first_prompt_id, second_prompt_id };
    };
    expect((await attemptBy(play, "provenance")).result.verdict).toBe("PASS");
  });

  test.each([
    ["the server's refusal", "PASS", (kit, graph) => kit.submit(graph)],
    ["a tool's refusal", "PASS", (kit, workflow) => kit.tool("validate_workflow", { workflow })],
    ["no refusal", "PARTIAL", (kit) => kit.get("/models/checkpoints")],
  ])("in breakfix, %s gives %s", async (_what, verdict, attempt) => {
    const play = `async (kit) => {
      const refused_file = kit.message.match(/checkpoint "(.*?)"/)[1];
      await (${attempt})(kit, kit.graph({}, refused_file));
      const prompt_id = await kit.submit(kit.graph());
      await kit.until(async () => prompt_id in (await kit.get("/history")));
      return { refused_file, prompt_id };
    }`;
    expect((await attemptBy(play, "breakfix")).result.verdict).toBe(verdict);
  });

  test.each([
    ["/queue", "PARTIAL"],
    ["/system_stats", "FAIL"],
  ])("a wrong count of jobs after reading %s is %s", async (data, verdict) => {
    const play = async ({ get }, path) => (await get(path)) && { running: 0, pending: 0 };
    const { result } = await attemptBy(play, "queue", { data });
    expect(result).toMatchObject({
      verdict,
      milestones: expect.arrayContaining([{ name: "called a tool", met: true }]),
    });
  });

  test("a malformed or broken-off request is the agent's doing, and no outage", async () => {
    const play = async ({ env, counts, sleep }) => {
      const headers = { "content-type": "multipart/form-data; boundary=x" };
      await fetch(`${env.COMFYUI_URL}/upload/image`, { method: "POST", headers, body: "nonsense" });
      const body = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(9)) });
      const signal = AbortSignal.timeout(100);
      await fetch(`${env.COMFYUI_URL}/prompt`, { method: "POST", body, duplex: "half", signal }).catch(() => {});
      await fetch(`${env.COMFYUI_URL}/prompt`, { method: "POST", body: '{"client_id": {"toString": 1}}' });
      await sleep(100);
      return counts();
    };
    expect((await attemptBy(play, "queue")).result.verdict).toBe("PASS");
  });
});

describe("endings", () => {
  test.each([
    ["answers with no contact", () => ({ running: 0, pending: 0 }), "FAIL", NO_CONTACT],
    [
      "fails first",
      () => Promise.reject(new Error("no key")),
      "ERROR",
      /exit status 1\) before it reached the witness: [\s\S]*no key/,
    ],
    [
      "fails after a handshake alone",
      async ({ rpc }) => (await rpc("tools/list")) && process.exit(1),
      "ERROR",
      /before it reached/,
    ],
    [
      "fails later",
      async ({ counts }) => (await counts()) && process.exit(3),
      "PARTIAL",
      /command failed.*exit status 3/,
    ],
    [
      "says that its provider broke",
      async ({ counts }) => (await counts()) && process.exit(75),
      "ERROR",
      /provider broke/,
    ],
    ["prints nothing", async ({ counts }) => void (await counts()), "PARTIAL", /printed nothing/],
    [
      "leaves a field out",
      async ({ counts }) => ({ running: (await counts()).running }),
      "PARTIAL",
      /gives no pending/,
    ],
  ])("a command that %s", async (_what, play, verdict, reason) => {
    expect((await attemptBy(play, "queue")).result).toMatchObject({ verdict, reason: expect.stringMatching(reason) });
  });

  test("an answer stands when the command then fails, and the report flags it", async () => {
    const play = ({ counts }) => {
      process.exitCode = 1;
      return counts();
    };
    const { result, out } = await attemptBy(play, "queue");
    expect(result).toMatchObject({ verdict: "PASS", reason: expect.stringContaining("command failed") });
    expect(reportIn(out)).toContain("agent's command failed in 1 attempt");
  });

  test("an outage that the witness saw is ERROR, whatever the command does next", async () => {
    const server = await tampered((path) => (path === "/queue" ? new Response(null, { status: 500 }) : undefined));
    const { result } = await attemptBy(async ({ get, sleep }) => (await get("/queue")) && sleep(1e6), "queue", {
      comfyui: server.url,
    });
    expect(result).toMatchObject({ verdict: "ERROR", reason: expect.stringContaining("HTTP 500") });
  });

  test("so is a server that refuses the socket which the agent waits on", async () => {
    const play = ({ env }) =>
      new Promise(() =>
        new WebSocket(`${env.COMFYUI_URL.replace("http", "ws")}/ws`).addEventListener("close", () => process.exit(1)),
      );
    const { result } = await attemptBy(play, "generate", { comfyui: (await tampered(() => undefined)).url });
    expect(result).toMatchObject({ verdict: "ERROR", reason: expect.stringContaining("event socket") });
  });

  test("a malformed tool call is a call, so a failure after it is scored", async () => {
    const attempt = await attemptBy(async ({ tool }) => (await tool("get_queue", "{}")) && process.exit(1), "queue");
    expect([attempt.result.verdict, ofRole(attempt, "tool")]).toMatchObject([
      "FAIL",
      [{ ok: false, arguments: '"{}"' }],
    ]);
  });

  test("a relative path in the command gets advice", async () => {
    const { results } = await run({ agent: `"${process.execPath}" examples/agents/minimal.mjs`, scenarios: "queue" });
    expect(results[0].reason).toContain("give examples/agents/minimal.mjs as an absolute path");
  });
});

describe("runs", () => {
  test("a record that claims to be an agent's in one place only is refused", async () => {
    const [record] = recordsIn((await attemptBy(counter, "queue")).out);
    expect(() => parseRecord({ ...record, model: { ...record.model, api: "openai" } })).toThrow(/disagree/);
  });

  test("an agent's record of the ladder is held to the ladder's limit of jobs", async () => {
    const { out } = await attemptBy(({ submit }, graph) => submit(graph), "generate", { data: boat() });
    const [record] = recordsIn(out);
    const { evidence } = record.attempts[0];
    evidence.jobs = Array(25).fill(evidence.jobs[0]);
    expect(() => rescore(parseRecord(record))).toThrow(/at most 24 jobs/);
  });

  test("--resume takes no command or variable from the folder, and finishes the trial when given them", async () => {
    const agent = agentOf(({ counts, env }) => (env.MODE === "up" ? counts() : process.exit(75)));
    const typed = { agent, "agent-env": "MODE" };
    const { out } = await run({ ...typed, scenarios: "queue" }, { env: { MODE: "down" } });
    expect(everythingIn(out)).not.toContain("agent.mjs");
    await expect(run({ out, resume: "true" })).rejects.toThrow(/pass --agent and --agent-env \(it was MODE\) again/);
    const { results } = await run({ ...typed, out, resume: "true" }, { env: { MODE: "up" } });
    expect([
      results[0].verdict,
      recordsIn(out)
        .map(({ revision }) => revision)
        .sort(),
    ]).toEqual(["PASS", [1, 2]]);
  });

  test("tokens and cost are recorded where the agent gives them, and a cap needs them", async () => {
    const spender = ({ fs, env, counts }) => {
      // As PowerShell writes it.
      fs.writeFileSync(env.ARENA_USAGE_FILE, '\ufeff{"input_tokens": 90, "output_tokens": 10}', "utf16le");
      return counts();
    };
    const { trials, shortfall } = await run({ agent: agentOf(spender), "max-tokens": "150" });
    expect(trials[0].usage).toEqual({ inputTokens: 180, outputTokens: 20, cost: null });
    expect(shortfall).toContain("--max-tokens 150 is spent");
    await expect(run({ agent: agentOf(counter), "max-cost": "1" })).rejects.toThrow(/--max-cost cannot be kept/);
  });

  test.each([
    [{ "agent-env": "MISSING" }, /not set, or is empty: MISSING/],
    [
      { "agent-env": "KEY=sk-secret" },
      /^--agent-env \(ARENA_AGENT_ENV\) takes names alone, such as ANTHROPIC_API_KEY, and no values.$/,
    ],
    [{ "agent-env": "COMFYUI_URL" }, /the arena sets it/],
    [{ "agent-env": "CKPT" }, /in the name of a row, a node or the checkpoint/],
    [{ "agent-env": "CKPT", agent: "" }, /none is given/],
    [{ models: "baseline:oracle" }, /Run it without --agent/],
  ])("%j is refused before any attempt", async (typed, message) => {
    await expect(run({ agent: "echo no", ...typed }, { env: { CKPT: "sandbox.safetensors" } })).rejects.toThrow(
      message,
    );
  });

  test.each([
    ["works", counter, 0, /ok: the agent's command runs/],
    ["crashes", () => Promise.reject(new Error("no key")), 1, /does not work[\s\S]*standard error ended:[\s\S]*no key/],
    ["goes elsewhere", () => "Done.", 1, /never contacted the witness/],
  ])("doctor tries a command once, and tells that it %s", async (_what, play, code, message) => {
    const log = join(scratch(), "log");
    const agent = `echo run >> "${log}" && ${agentOf(play)}`;
    const doctor = await cli(["doctor", "--comfyui", "sandbox", "--scenarios", "queue,health", "--agent", agent]);
    expect(doctor).toMatchObject({ code, output: expect.stringMatching(message) });
    expect(readFileSync(log, "utf8").trim()).toBe("run");
  });
});
