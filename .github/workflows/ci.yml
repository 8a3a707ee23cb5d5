name: CI
on:
  push:
    branches: [main]
    paths-ignore: ["submissions/**"]
  pull_request:
    paths-ignore: ["submissions/**"]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          # A fork's code runs in the next steps, and must find no token.
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npm run lint
      - run: npm run typecheck
      - run: npm test
      - run: npm run test:e2e
