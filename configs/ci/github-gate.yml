name: Benchmarks
on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: benchmarks-${{ github.ref }}
  cancel-in-progress: true

env:
  HARNESS_URL: git+https://example.com/ab-harness.git
  SPEC: bench.yaml

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The merge base needs the history.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install harness
        run: pipx install --python python3 "$HARNESS_URL"
      - uses: actions/cache@v5
        with:
          path: ${{ runner.temp }}/harness-cache
          key: harness-${{ runner.os }}-${{ github.event.pull_request.base.sha }}
      - name: Compare with the base branch
        env:
          HARNESS_CACHE: ${{ runner.temp }}/harness-cache
        run: |
          out="$RUNNER_TEMP/benchmarks"
          harness run --git "origin/$GITHUB_BASE_REF..." --git . "$SPEC" \
            --alternative worse --out "$out" --markdown "$out/report.md" \
            --junit "$out/junit.xml" --html "$out/report.html"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: benchmarks
          path: ${{ runner.temp }}/benchmarks
      - name: Comment
        # A fork's token cannot comment. Its report is in the job summary.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          gh pr comment "$PULL_REQUEST" --edit-last --create-if-none \
            --body-file "$RUNNER_TEMP/benchmarks/report.md"
