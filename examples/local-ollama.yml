on: workflow_dispatch
permissions: { id-token: write }
jobs:
  arena:
    runs-on: [self-hosted, gpu]
    steps:
      - uses: OWNER/comfy-arena@main
        with:
          models: qwen3:4b, qwen3:8b
          hub: https://arena.example.org
