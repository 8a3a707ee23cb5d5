import { img2img, txt2img } from "../../core/comfy/workflows.ts";
import { drawTask } from "../../core/tasks/suite.ts";
import { directSurface } from "../../core/tools/builtin/direct.ts";
import { openAiCall, openAiReply } from "./provider.ts";

// The oracle's solutions as a model behind a provider, so that the same work can go through any surface or agent.

/** Each of the arena's moves as comfy-mcp's calls, with a result in the shape that the solutions read. */
function comfyMcp(checkpoint) {
  const jobs = new Map();
  function* ask(tool, args) {
    return JSON.parse(yield { tool, args });
  }
  function* run(workflow) {
    const path = `graphs/job-${jobs.size + 1}.json`;
    yield { tool: "write_file", args: { path, content: JSON.stringify(workflow) } };
    const text = yield { tool: "run_workflow", args: { workflow_path: path } };
    const prompt_id = text.match(/"prompt_id": ?"([^"]+)"/)?.[1];
    if (!prompt_id) return text;
    jobs.set(prompt_id, { workflow, filename: text.match(/filename=([^&"]+)/)?.[1] });
    return JSON.stringify({ prompt_id, status: "success" });
  }
  const files = new Map();
  return {
    *"get_system_stats:stats"() {
      return yield { tool: "system_stats", args: {} };
    },
    *"list_local_models:list"({ model_type }) {
      const { files: listed } = yield* ask("search_models", { folder: model_type });
      return JSON.stringify({ models: listed.map((file) => file.name ?? file) });
    },
    *"queue:list"() {
      const { jobs: all } = yield* ask("job", { action: "queue" });
      const count = (status) => all.filter((job) => job.status === status).length;
      return JSON.stringify({ running: count("running"), pending: count("pending") });
    },
    "generate_image:image": (args) => run(txt2img({ checkpoint, ...args })),
    "generate_image:regenerate"({ asset_id, overrides }) {
      const workflow = structuredClone(jobs.get(asset_id).workflow);
      Object.assign(workflow[5].inputs, overrides);
      return run(workflow);
    },
    "enqueue_workflow:enqueue"({ workflow }) {
      return run(workflow);
    },
    *"get_image:list_assets"() {
      yield* [];
      const assets = [...jobs].map(([id, { filename }]) => ({ asset_id: id, prompt_id: id, filename }));
      return JSON.stringify({ assets });
    },
    *"upload_image:stage"({ filename }) {
      const [prompt_id] = [...jobs].find(([, job]) => job.filename === filename);
      yield { tool: "fetch_outputs", args: { prompt_id, out_dir: "made" } };
      const { path } = (yield* ask("list_files", {})).files.find((file) => file.path.startsWith("made/"));
      files.set(filename, path.replace("made/", ""));
      return yield { tool: "upload_file", args: { paths: [path] } };
    },
    *"create_workflow:create"({ template, params: { image_path, positive_prompt, ...rest } }) {
      yield* [];
      const params = { checkpoint, prompt: positive_prompt, ...rest };
      return JSON.stringify(
        template === "img2img" ? img2img({ ...params, image: files.get(image_path) }) : txt2img(params),
      );
    },
    *"create_workflow:node_info"({ node_type }) {
      return yield { tool: "nodes", args: { action: "get", name: node_type } };
    },
  };
}

function* adapted(script, carryOut) {
  for (let step = script.next(); ; ) {
    if (step.done) return step.value;
    step = script.next(yield* carryOut(step.value));
  }
}

/**
 * The next call or the final text, for a conversation's user messages and the results since the last of them. Nothing is
 * kept between requests: the solution is played again up to where the conversation is.
 */
export async function oraclePolicy(suite, seed, checkpoint) {
  const { translate } = await directSurface(suite);
  const tasks = suite.scenarios.map((scenario) => drawTask(suite, scenario, seed, checkpoint));
  return ({ userMessages, tools, calls }) => {
    const task = tasks.find(({ prompt }) => userMessages[0].includes(prompt.trim()));
    const own = tools.includes("write_file") ? comfyMcp(checkpoint) : undefined;
    function* carryOut(move) {
      const { action, ...args } = move.args;
      if (own) return yield* own[`${move.tool}:${action}`](args);
      return yield tools.includes("call_tool")
        ? { tool: "call_tool", args: { name: move.tool, args: move.args } }
        : translate(move);
    }
    const script = adapted(task.scenario.solve(task.params, checkpoint, userMessages.length - 1), carryOut);
    const { done, value } = calls.reduce((_step, { result }) => script.next(result), script.next());
    if (done) return { text: typeof value === "string" ? value : JSON.stringify(value) };
    return { call: { name: value.tool, args: value.args } };
  };
}

/** A policy as `fakeProvider` takes its replies. */
export const repliesOf =
  (policy) =>
  ({ messages, tools }) => {
    const last = messages.findLastIndex(({ role }) => role === "user");
    const { call, text } = policy({
      userMessages: messages.filter(({ role }) => role === "user").map(({ content }) => content),
      tools: tools.map((tool) => tool.function.name),
      calls: messages.slice(last).flatMap(({ role, content }) => (role === "tool" ? [{ result: content }] : [])),
    });
    return call ? openAiCall({ name: call.name, arguments: call.args }) : openAiReply({ content: text });
  };
