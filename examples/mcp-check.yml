name: MCP server check
on: [push, pull_request]
permissions: { contents: read }
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - run: npm ci # Or whatever builds your server.
      - uses: OWNER/comfy-arena@main
        with:
          mode: doctor
          tools: arena-profile.json
          comfyui: sandbox
