name: Nightly benchmarks
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: write # To push the branch that keeps the results.

concurrency: nightly-benchmarks

env:
  HARNESS_URL: git+https://example.com/ab-harness.git
  SPEC: nightly.yaml
  NAME: nightly # The spec's name.

jobs:
  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The pinned baseline needs the history.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install harness
        run: pipx install --python python3 "$HARNESS_URL"
      - name: Fetch the earlier nights
        run: |
          echo /results/ >> .git/info/exclude
          git worktree add --detach results
          if git ls-remote --exit-code origin refs/heads/benchmark-results; then
            git fetch origin benchmark-results:benchmark-results
            git -C results switch benchmark-results
          else
            git -C results switch --orphan benchmark-results
          fi
      - name: Measure
        run: harness run "$SPEC" --fail-on never
      - name: Look for changes
        if: ${{ !cancelled() }}
        run: harness history "results/$NAME" --html "$RUNNER_TEMP/history.html"
      - name: Keep the results
        if: ${{ !cancelled() }}
        run: |
          git -C results add --all
          git -C results -c user.name=harness -c user.email=harness@localhost \
            commit --message "Add benchmark results"
          git push origin benchmark-results
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: history
          path: ${{ runner.temp }}/history.html
