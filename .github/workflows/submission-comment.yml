name: Submission comment
on:
  workflow_run:
    workflows: [Submission check]
    types: [completed]
permissions:
  contents: read
  pull-requests: write
concurrency: comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      # The default branch. This job can write, so it takes no code and no artifact from the pull request.
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          mode: community-comment
          hub: ${{ vars.ARENA_HUB_URL }}
