name: Prove a pull request

on: pull_request # Never pull_request_target: this job runs the branch's code.

permissions:
  contents: read

jobs:
  prove:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false # The cache fails if package.json names pnpm, which is not installed yet.
      - name: Install proctor
        env:
          PROCTOR_SOURCE: ${{ vars.PROCTOR_SOURCE }}
        run: |
          git clone --depth 1 "$PROCTOR_SOURCE" "$RUNNER_TEMP/proctor"
          cd "$RUNNER_TEMP/proctor"
          npm ci
          npm run build
          npm link
      - name: Prove the change
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          TIP: ${{ github.event.pull_request.head.sha }}
        run: proctor prove "$TIP" --base "$BASE"
