#!/bin/sh
# opencode as the player. Needs --agent-env OPENAI_API_KEY,OPENAI_BASE_URL (any chat completions API).
# For a shell, add "bash": "allow" at the end of "permission".
# For a model that sees images, give its entry {"modalities": {"input": ["text", "image"], "output": ["text"]}}.
export OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1
export npm_config_offline=true # or it installs its plugin kit into every new HOME
export OPENCODE_DISABLE_PROJECT_CONFIG=1 # or a file that the model writes here configures the next turn
export MODEL="${ARENA_MODEL#opencode/}"
export OPENCODE_CONFIG_CONTENT='{
  "share": "disabled", "enabled_providers": ["arena"],
  "provider": {"arena": {"npm": "@ai-sdk/openai-compatible", "models": {"{env:MODEL}": {}},
    "options": {"baseURL": "{env:OPENAI_BASE_URL}", "apiKey": "{env:OPENAI_API_KEY}"}}},
  "mcp": {"comfyui": {"type": "remote", "url": "{env:ARENA_MCP_URL}", "oauth": false, "timeout": 3600000}},
  "permission": {"*": "deny", "comfyui_*": "allow", "read": "allow", "edit": "allow", "doom_loop": "allow"}}'
[ "$ARENA_TURN" -gt 1 ] && set -- --continue "$@"
opencode run --pure --format json --title arena --model "arena/$MODEL" "$@" >"$TMPDIR/events"
node -e '
  const events = fs.readFileSync(process.argv[1], "utf8").split("\n").filter((l) => l[0] === "{").map((l) => JSON.parse(l));
  const error = events.findLast((e) => e.type === "error")?.error, status = Number(process.argv[2]);
  console.log(events.findLast((e) => e.type === "text")?.part.text ?? "");
  if (error) console.error(JSON.stringify(error));
  process.exitCode = error?.name === "APIError" && ![400, 413].includes(error.data.statusCode) ? 75 : status;
' "$TMPDIR/events" $?
