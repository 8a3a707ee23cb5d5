import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import Bottleneck from "bottleneck/light.js";
import { Hono } from "hono";
import { vi } from "vitest";
import { served } from "./arena.ts";

export const UPSTREAM = "arena-org/comfy-arena";
const USERS = { "visitor-token": { login: "Visitor", id: 77, type: "User" } };
const [MAIN, FORK_MAIN] = ["arena-org:main", "Visitor:main"];
export const WORKFLOW = ".github/workflows/ci.yml";
const BOT = { login: "github-actions[bot]", id: 1, type: "Bot" };

/** The hourly limit. */
export function primaryLimit(resetsInS, status = 403) {
  const headers = {
    "x-ratelimit-remaining": "0",
    "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + resetsInS),
  };
  return Response.json({ message: "API rate limit exceeded for user ID 77." }, { status, headers });
}

/** The limit on bursts, which need not name a time. The hourly limit's headers come with it, and do not apply. */
export function secondaryLimit(retryAfterS, status = 403) {
  const headers = {
    "x-ratelimit-remaining": "4900",
    "x-ratelimit-reset": String(Math.floor(Date.now() / 1000) + 3_000),
    ...(retryAfterS !== undefined && { "retry-after": String(retryAfterS) }),
  };
  return Response.json({ message: "You have exceeded a secondary rate limit." }, { status, headers });
}

/** A stand-in for the parts of GitHub's REST API that are used. A fork shares its parent's objects, as on GitHub. */
export async function fakeGitHub() {
  // Octokit's throttle keeps writes a second apart, by a group of limiters. Here each gets one with no limit.
  vi.spyOn(Bottleneck.Group.prototype, "key").mockImplementation(() => new Bottleneck());
  const objects = new Map();
  const put = (object) => {
    const sha = createHash("sha1").update(JSON.stringify(object)).digest("hex");
    objects.set(sha, object);
    return sha;
  };
  const filesAt = (commit) => objects.get(objects.get(commit).tree.sha);
  const commitOn = (parent, files) => {
    const blobs = Object.entries(files).map(([path, text]) => [path, put(btoa(text))]);
    return put({ parent, tree: { sha: put({ ...(parent && filesAt(parent)), ...Object.fromEntries(blobs) }) } });
  };
  const historyOf = (commit) => (commit ? [commit, ...historyOf(objects.get(commit).parent)] : []);
  const mergeBase = (a, b) => historyOf(a).find((commit) => historyOf(b).includes(commit));
  /** Branches, as OWNER:NAME. */
  const refs = new Map([[MAIN, commitOn(undefined, { "README.md": "hi", [WORKFLOW]: "on: push" })]]);
  const fork = () => refs.set(FORK_MAIN, refs.get(FORK_MAIN) ?? refs.get(MAIN));
  const [pulls, comments, refusals] = [[], [], []];
  let forkAskedFor = 0;

  /** Without the `workflow` scope, a branch may hold only such workflows as another of its repository's does. */
  function setRef(c, name, sha, status) {
    const owner = c.req.param("owner");
    const others = [...refs].filter(([ref]) => ref.startsWith(`${owner}:`)).map(([, commit]) => filesAt(commit));
    if (!others.some((files) => files[WORKFLOW] === filesAt(sha)[WORKFLOW])) return missing(c);
    refs.set(`${owner}:${name}`, sha);
    return c.json({ ref: `refs/heads/${name}` }, status);
  }

  function open(user, head, files) {
    const number = pulls.length + 1;
    pulls.push({
      number,
      user,
      head,
      files,
      changed_files: files.length,
      state: "open",
      merged_at: null,
      html_url: `https://github.com/${UPSTREAM}/pull/${number}`,
    });
    return pulls.at(-1);
  }

  const userOf = (c) => USERS[c.req.header("authorization").split(" ")[1]];
  const repoOf = (c) => `${c.req.param("owner")}/${c.req.param("repo")}`;
  const branchOf = (c) => c.req.param("ref").replace("heads/", "");
  const missing = (c) => c.json({ message: "Not Found" }, 404);
  const api = new Hono().use((c, next) => {
    const index = refusals.findIndex(({ request }) => request.test(`${c.req.method} ${c.req.path}`));
    return index < 0 ? next() : refusals.splice(index, 1)[0].response;
  });
  api.get("/user", (c) =>
    userOf(c) ? c.json(userOf(c)) : c.json({ message: "Resource not accessible by integration" }, 403),
  );
  const repo = new Hono();
  repo.use(async (c, next) => {
    const mayWrite = c.req.path.includes("/git/")
      ? c.req.param("owner") === userOf(c)?.login
      : !c.req.header("authorization").includes("read-only");
    return c.req.method === "GET" || mayWrite ? next() : c.json({ message: "Resource not accessible" }, 403);
  });
  repo.get("/", (c) => (repoOf(c) === UPSTREAM ? c.json({ default_branch: "main" }) : missing(c)));
  repo.post("/forks", (c) => {
    fork();
    return c.json({ owner: userOf(c), name: "comfy-arena-1", default_branch: "main" }, 202);
  });
  repo.get("/git/ref/:ref{.+}", (c) => {
    if (repoOf(c) !== UPSTREAM && forkAskedFor++ === 0) return c.json({ message: "Git Repository is empty." }, 409);
    return c.json({ object: { sha: refs.get(`${c.req.param("owner")}:${branchOf(c)}`) } });
  });
  repo.get("/compare/:basehead", (c) => {
    const [base, head] = c.req.param("basehead").split("...");
    return c.json({ merge_base_commit: { sha: mergeBase(refs.get(`arena-org:${base}`), refs.get(head)) } });
  });
  repo.post("/git/refs", async (c) => {
    const { ref, sha } = await c.req.json();
    const name = ref.replace("refs/heads/", "");
    if (refs.has(`${c.req.param("owner")}:${name}`)) return c.json({ message: "Reference already exists" }, 422);
    return setRef(c, name, sha, 201);
  });
  repo.patch("/git/refs/:ref{.+}", async (c) => setRef(c, branchOf(c), (await c.req.json()).sha, 200));
  repo.get("/git/commits/:sha", (c) => c.json(objects.get(c.req.param("sha"))));
  repo.get("/git/trees/:sha", (c) =>
    c.json({ tree: Object.keys(objects.get(c.req.param("sha"))).map((path) => ({ path })) }),
  );
  repo.get("/git/blobs/:sha", (c) =>
    c.json({ encoding: "base64", content: objects.get(c.req.param("sha")).replace(/.{60}/g, "$&\n") }),
  );
  repo.post("/git/blobs", async (c) => c.json({ sha: put((await c.req.json()).content) }, 201));
  repo.post("/git/trees", async (c) => {
    const { base_tree, tree } = await c.req.json();
    return c.json(
      { sha: put({ ...objects.get(base_tree), ...Object.fromEntries(tree.map(({ path, sha }) => [path, sha])) }) },
      201,
    );
  });
  repo.post("/git/commits", async (c) => {
    const { tree, parents } = await c.req.json();
    return c.json({ sha: put({ parent: parents[0], tree: { sha: tree } }) }, 201);
  });
  repo.post("/pulls", async (c) => {
    const { head, base } = await c.req.json();
    const [before, after] = [mergeBase(refs.get(`arena-org:${base}`), refs.get(head)), refs.get(head)].map(filesAt);
    const files = [...new Set([before, after].flatMap(Object.keys))]
      .filter((path) => before[path] !== after[path])
      .map((filename) => ({ filename, sha: after[filename], status: before[filename] ? "modified" : "added" }));
    return c.json(open(userOf(c), { label: head, sha: refs.get(head) }, files), 201);
  });
  repo.get("/pulls", (c) =>
    c.json(pulls.filter(({ head, state }) => head.label === c.req.query("head") && state === c.req.query("state"))),
  );
  repo.get("/pulls/:number", (c) => c.json(pulls[c.req.param("number") - 1]));
  repo.get("/pulls/:number/files", (c) => c.json(pulls[c.req.param("number") - 1].files));
  repo.get("/commits", (c) =>
    c.json(
      pulls
        .filter(({ merged_at, files }) => merged_at && files.some(({ filename }) => filename === c.req.query("path")))
        .map(({ head }) => ({ sha: head.sha })),
    ),
  );
  repo.get("/commits/:sha/pulls", (c) => c.json(pulls.filter(({ head }) => head.sha === c.req.param("sha"))));
  repo.get("/issues/:number/comments", (c) => c.json(comments.filter(({ issue }) => issue === c.req.param("number"))));
  repo.post("/issues/:number/comments", async (c) => {
    comments.push({
      id: comments.length + 1,
      issue: c.req.param("number"),
      user: userOf(c) ?? BOT,
      ...(await c.req.json()),
    });
    return c.json(comments.at(-1), 201);
  });
  repo.patch("/issues/comments/:id", async (c) =>
    c.json(Object.assign(comments[c.req.param("id") - 1], await c.req.json())),
  );
  const { url } = await served(api.route("/repos/:owner/:repo", repo).fetch);

  return {
    pulls,
    comments,
    env: { GITHUB_API_URL: url, GITHUB_REPOSITORY: UPSTREAM },
    refs,
    /** The visitor forks the repository as it is now. */
    fork,
    pushUpstream: (files) => refs.set(MAIN, commitOn(refs.get(MAIN), files)),
    pushToFork: (files) => refs.set(FORK_MAIN, commitOn(refs.get(FORK_MAIN), files)),
    /** Gives each response once, in place of the answer to a request whose "METHOD /path" matches. */
    refuse: (request, ...responses) => refusals.push(...responses.map((response) => ({ request, response }))),
    /** A pull request made by hand, from `[filename, content, status]`. */
    openByHand: (files) =>
      open(
        USERS["visitor-token"],
        { label: "Visitor:by-hand", sha: put(files) },
        files.map(([filename, content, status = "added"]) => ({
          filename,
          status,
          sha: put(Buffer.from(content).toString("base64")),
        })),
      ),
    /** Merges, and brings a checkout up to date. */
    merge(pull, checkout) {
      Object.assign(pull, { state: "closed", merged_at: new Date().toISOString() });
      const added = pull.files.map(({ filename, sha }) => [filename, atob(objects.get(sha))]);
      refs.set(MAIN, commitOn(refs.get(MAIN), Object.fromEntries(added)));
      for (const { filename, sha } of pull.files) {
        mkdirSync(dirname(join(checkout, filename)), { recursive: true });
        writeFileSync(join(checkout, filename), Buffer.from(objects.get(sha), "base64"));
      }
    },
  };
}
