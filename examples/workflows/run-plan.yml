name: Run a plan

on:
  workflow_dispatch:
    inputs:
      plan:
        description: The plan's path
        default: plan.md

permissions:
  contents: write
  pull-requests: write

jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false # Agents could read a token that was left in git's configuration.
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false # The cache fails if package.json names pnpm, which is not installed yet.
      - name: Install proctor and an agent
        env:
          PROCTOR_SOURCE: ${{ vars.PROCTOR_SOURCE }}
        run: |
          git clone --depth 1 "$PROCTOR_SOURCE" "$RUNNER_TEMP/proctor"
          cd "$RUNNER_TEMP/proctor"
          npm ci
          npm run build
          npm link
          npm install --global @anthropic-ai/claude-code
      - name: Run the plan
        env:
          PLAN: ${{ inputs.plan }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          # The job's own token cannot push a change to .github/workflows.
          GH_TOKEN: ${{ secrets.PROCTOR_GITHUB_TOKEN || github.token }}
        run: |
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"
          gh auth setup-git
          proctor run "$PLAN" --pr --branch "proctor/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT" --max-cost 20 --max-time 4h
      - name: Save the branch, in case it was not pushed
        if: ${{ always() }}
        run: |
          branch="proctor/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          if [ -n "$(git rev-list --ignore-missing -1 "$branch" --not HEAD --)" ]; then
            mkdir -p "$RUNNER_TEMP/report"
            git bundle create "$RUNNER_TEMP/report/branch.bundle" "HEAD..$branch"
          fi
      - name: Write the reports
        if: ${{ !cancelled() }}
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # So that it is masked in them.
        run: proctor report --html "$RUNNER_TEMP/report/run.html" --junit "$RUNNER_TEMP/report/run.xml"
      - uses: actions/upload-artifact@v4
        if: ${{ always() }}
        with:
          name: proctor-report
          path: ${{ runner.temp }}/report
