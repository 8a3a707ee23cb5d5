#!/bin/sh
# Codex CLI as the player. Needs --agent-env OPENAI_API_KEY (and OPENAI_BASE_URL for another Responses API).
# For a shell: shell_tool = true, and network_access = true in sandbox_workspace_write to reach COMFYUI_URL.
export CODEX_HOME="$HOME/.codex-arena" # so that a run by hand cannot overwrite your own settings
mkdir -p "$CODEX_HOME" && cat >"$CODEX_HOME/config.toml" <<EOF
model_provider = "arena"
model_providers.arena = { name = "arena", base_url = "${OPENAI_BASE_URL:-https://api.openai.com/v1}", env_key = "OPENAI_API_KEY" }
mcp_servers.comfyui = { url = "$ARENA_MCP_URL", required = true, tool_timeout_sec = 3600, default_tools_approval_mode = "approve" }
mcp_oauth_credentials_store = "file" # or it asks the desktop's keyring
approval_policy = "never"
sandbox_mode = "workspace-write"
sandbox_workspace_write = { exclude_slash_tmp = true, exclude_tmpdir_env_var = true }
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
features = { shell_tool = false, shell_snapshot = false, view_image = false, apps = false, plugins = false, api_key_model_discovery = false, daemon_auto_start = false, daemon_updates = false, unbounded_connection_retries = false }
EOF
[ "$ARENA_TURN" -gt 1 ] && set -- resume --last "$@"
codex exec "$@" --strict-config --skip-git-repo-check --json --model "${ARENA_MODEL#codex/}" -o "$TMPDIR/reply" - >"$TMPDIR/events" &&
  exec cat "$TMPDIR/reply"
# Codex exits 1 whatever failed, so only the wording shows that it was the provider.
grep '^{"type":"turn.failed"' "$TMPDIR/events" | tee "$TMPDIR/failure" >&2
grep -Eq 'status:? (40[1-4]|429|5..)|high demand|at capacity|Quota exceeded|stream disconnected|Connection failed|request timed out|Missing environment' "$TMPDIR/failure" && exit 75
exit 1
