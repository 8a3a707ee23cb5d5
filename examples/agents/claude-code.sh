#!/bin/sh
# Claude Code as the player. Needs --agent-env ANTHROPIC_API_KEY (and ANTHROPIC_BASE_URL for a gateway).
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 # no telemetry, error reports or updates
# Wait up to an hour for a render, however silent, and in the foreground.
export MCP_TOOL_TIMEOUT=3600000 CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT=0 CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS=0
[ "$ARENA_TURN" -gt 1 ] && set -- --continue "$@"
# --restricted keeps the file tools in this folder. For a shell, add Bash to both lists.
claude --print --output-format json --model "${ARENA_MODEL#claude-code/}" \
  --mcp-config "$ARENA_MCP_CONFIG" --strict-mcp-config --restricted --permission-mode dontAsk \
  --tools Read,Write,Edit --allowedTools 'mcp__comfyui,Edit(./**)' "$@" >"$TMPDIR/result.json"
node -e '
  const r = JSON.parse(fs.readFileSync(process.argv[1], "utf8"));
  const u = r.usage, input_tokens = u.input_tokens + u.cache_creation_input_tokens + u.cache_read_input_tokens;
  fs.writeFileSync(process.env.ARENA_USAGE_FILE, JSON.stringify({ input_tokens, output_tokens: u.output_tokens }));
  if (!r.is_error) console.log(r.result);
  else {
    console.error(r.result ?? r.subtype);
    // No status means no answer. 400 and 413 are about what the agent sent.
    process.exitCode = r.terminal_reason === "api_error" && ![400, 413].includes(r.api_error_status) ? 75 : 1;
  }' "$TMPDIR/result.json"
