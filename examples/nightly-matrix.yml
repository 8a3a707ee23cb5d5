name: Nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
  id-token: write
jobs:
  play:
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix:
        model: ["qwen3:4b", "qwen3:8b", "gemma4:e4b"]
    steps:
      - uses: OWNER/comfy-arena@main
        with:
          models: ${{ matrix.model }}
          trials: 3
          # The same tasks for every model, and new ones each night.
          seed: ${{ github.run_number }}0
          out: ${{ runner.temp }}/results
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ strategy.job-index }}
          # The records are all that the report needs. In a public repository anybody can download them, even a
          # suite folder's that `share-suite` does not name.
          path: |
            ${{ runner.temp }}/results
            !${{ runner.temp }}/results/pictures
  report:
    needs: play
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: results-*
          path: parts
      - uses: OWNER/comfy-arena@main
        id: arena
        with:
          mode: merge
          from: parts
          hub: ${{ vars.ARENA_HUB_URL }}
      - uses: actions/upload-artifact@v4
        with:
          name: arena-results
          path: ${{ steps.arena.outputs.results-folder }}
