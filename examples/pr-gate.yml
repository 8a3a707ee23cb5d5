# For the author of an MCP server: does this change to the tools make a model do worse? It needs no GPU.
# docs/action.md says how to make arena-baseline/.
name: Tool gate
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: npm ci # Or whatever builds your server.
      - uses: OWNER/comfy-arena@main
        with:
          comfyui: sandbox
          tools: arena-profile.json
          api: openai
          base-url: https://openrouter.ai/api/v1
          # A fork's pull request gets no key, and its gate is inconclusive. It gets no `vars` either, so use none here.
          api-key: ${{ secrets.OPENROUTER_API_KEY }}
          models: deepseek/deepseek-v3.2
          compare: arena-baseline
          concurrency: 5
          max-cost: 2
