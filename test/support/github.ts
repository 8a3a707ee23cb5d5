import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Hono } from "hono";
import { served } from "./arena.ts";

export const UPSTREAM = "arena-org/comfy-arena";
const USERS = { "visitor-token": { login: "Visitor", id: 77, type: "User" } };
const BOT = { login: "github-actions[bot]", id: 1, type: "Bot" };

/** A stand-in for the parts of GitHub's REST API that are used. A fork shares its parent's objects, as on GitHub. */
export async function fakeGitHub() {
  const objects = new Map();
  const put = (object) => {
    const sha = createHash("sha1").update(JSON.stringify(object)).digest("hex");
    objects.set(sha, object);
    return sha;
  };
  const refs = new Map([[`${UPSTREAM}/heads/main`, put({ tree: { sha: put({ "README.md": put("aGk=") }) } })]]);
  const filesAt = (commit) => objects.get(objects.get(commit).tree.sha);
  const [pulls, comments] = [[], []];
  let forkAskedFor = 0;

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
  const missing = (c) => c.json({ message: "Not Found" }, 404);
  const api = new Hono().get("/user", (c) =>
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
  repo.post("/forks", (c) => c.json({ owner: userOf(c), name: "comfy-arena-1", default_branch: "main" }, 202));
  repo.get("/git/ref/:ref{.+}", (c) => {
    if (repoOf(c) !== UPSTREAM && forkAskedFor++ === 0) return c.json({ message: "Git Repository is empty." }, 409);
    return c.json({ object: { sha: refs.get(`${UPSTREAM}/${c.req.param("ref")}`) } });
  });
  repo.post("/git/refs", async (c) => {
    const { ref, sha } = await c.req.json();
    refs.set(`${c.req.param("owner")}:${ref.replace("refs/heads/", "")}`, sha);
    return c.json({ ref }, 201);
  });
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
  repo.post("/git/commits", async (c) => c.json({ sha: put({ tree: { sha: (await c.req.json()).tree } }) }, 201));
  repo.post("/pulls", async (c) => {
    const { head, base } = await c.req.json();
    const [before, after] = [filesAt(refs.get(`${UPSTREAM}/heads/${base}`)), filesAt(refs.get(head))];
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
      refs.set(`${UPSTREAM}/heads/main`, pull.head.sha);
      for (const { filename, sha } of pull.files) {
        mkdirSync(dirname(join(checkout, filename)), { recursive: true });
        writeFileSync(join(checkout, filename), Buffer.from(objects.get(sha), "base64"));
      }
    },
  };
}
