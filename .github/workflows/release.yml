# Tags package.json's version on a commit that adds the Action's bundle, and moves the major tag. Main gets no bundle.
name: Release
on: workflow_dispatch
permissions:
  contents: write
jobs:
  release:
    if: github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npm test
      - run: npm run build:action
      - name: Tag
        run: |
          tag="v$(node -p 'require("./package.json").version')"
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          git switch --detach
          git add --force action/dist
          git commit --message "Release $tag"
          git push origin "HEAD:refs/tags/$tag"
          git push --force origin "HEAD:refs/tags/${tag%%.*}"
