name: Nightly benchmarks
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: write # To push the branch that keeps the results.
  issues: write
  pages: write
  id-token: write # GitHub Pages asks for it.

concurrency: nightly-benchmarks

env:
  HARNESS_URL: git+https://example.com/ab-harness.git
  SPEC: nightly.yaml # With a pinned baseline, as `harness init --nightly` writes it.
  NAME: nightly # The spec's name.

jobs:
  nightly:
    runs-on: ubuntu-latest
    timeout-minutes: 300
    environment:
      name: github-pages
      url: ${{ steps.publish.outputs.page_url }}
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
      - uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/harness-cache/history
          key: harness-history-${{ github.run_id }}
          restore-keys: harness-history-
      - name: Measure
        run: harness run "$SPEC" --fail-on never
      - name: Look for changes, and for the commits behind them
        if: ${{ !cancelled() }}
        timeout-minutes: 120 # A search that is cut off goes on the next night.
        env:
          HARNESS_CACHE: ${{ runner.temp }}/harness-cache
        run: |
          look() {
            status=0
            harness history "results/$NAME" "$@" --site "$RUNNER_TEMP/site" \
              --markdown "$RUNNER_TEMP/history.md" || status=$?
          }
          # The first look leaves a report and a site, in case the search is cut off.
          look
          echo "$status" > "$RUNNER_TEMP/status"
          if [ "$status" = 1 ]; then
            : > "$GITHUB_STEP_SUMMARY"
            look --bisect
          fi
          exit "$status"
      - name: Keep the results
        if: ${{ !cancelled() }}
        run: |
          git -C results add --all
          git -C results -c user.name=harness -c user.email=harness@localhost \
            commit --message "Add benchmark results"
          git push origin benchmark-results
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: ${{ runner.temp }}/harness-cache/history
          key: harness-history-${{ github.run_id }}
      - name: Keep an issue open while a regression is
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          TITLE: The nightly benchmarks have regressed
        run: |
          report="$RUNNER_TEMP/history.md"
          issue=$(gh issue list --author app/github-actions --search "in:title \"$TITLE\"" \
            --json number --jq '.[0].number // empty')
          case $(cat "$RUNNER_TEMP/status"):$issue in
            1:) gh issue create --title "$TITLE" --body-file "$report" ;;
            1:*) gh issue edit "$issue" --body-file "$report" ;;
            0:?*) gh issue close "$issue" --comment "No regression is open." ;;
          esac
      - uses: actions/upload-pages-artifact@v4
        if: ${{ !cancelled() }}
        with:
          path: ${{ runner.temp }}/site
      - uses: actions/deploy-pages@v4
        id: publish
        if: ${{ !cancelled() }}
