on: workflow_dispatch
permissions: { contents: read, id-token: write }
jobs:
  arena:
    runs-on: self-hosted
    steps:
      - uses: OWNER/comfy-arena@main
        with:
          models: qwen3:4b, qwen3:8b
          hub: ${{ vars.ARENA_HUB_URL }}
