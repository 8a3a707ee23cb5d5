name: Hosted models
on: workflow_dispatch
permissions:
  contents: read
  id-token: write
jobs:
  arena:
    # ComfyUI still renders here.
    runs-on: self-hosted
    steps:
      - uses: OWNER/comfy-arena@main
        with:
          api: openai
          base-url: https://openrouter.ai/api/v1
          api-key: ${{ secrets.OPENROUTER_API_KEY }}
          models: deepseek/deepseek-v3.2, moonshotai/kimi-k2.5
          tier: hosted
          trials: 3
          concurrency: 4
          max-cost: 5
          extra: '{"provider": {"allow_fallbacks": false}}'
          hub: ${{ vars.ARENA_HUB_URL }}
