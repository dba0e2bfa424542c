name: Benchmarks
on:
  pull_request:
  push:
    branches: [main] # The branches that pull requests go into. They fill the cache.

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
      - name: Install a profiler
        # It is for native code, where the runner does not allow perf. The verdict needs none.
        if: github.event_name == 'pull_request'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq valgrind
        continue-on-error: true
      - name: Build the base for pull requests
        if: github.event_name == 'push'
        env:
          HARNESS_CACHE: ${{ runner.temp }}/harness-cache
        run: harness run --git HEAD "$SPEC" --runs 1 --warmup 0 --out "$RUNNER_TEMP/base"
      - uses: actions/cache/save@v5
        if: github.event_name == 'push'
        with:
          path: ${{ runner.temp }}/harness-cache/builds
          key: harness-${{ runner.os }}-${{ github.sha }}
      - uses: actions/cache/restore@v5
        if: github.event_name == 'pull_request'
        with:
          path: ${{ runner.temp }}/harness-cache/builds
          key: harness-${{ runner.os }}-${{ github.event.pull_request.base.sha }}
          restore-keys: harness-${{ runner.os }}-
      - name: Compare with the base branch
        if: github.event_name == 'pull_request'
        env:
          HARNESS_CACHE: ${{ runner.temp }}/harness-cache
        run: |
          base="origin/$GITHUB_BASE_REF"
          out="$RUNNER_TEMP/benchmarks"
          # Each trailer becomes one word, the value of its option, whatever it holds.
          mapfile -t meant < <(
            for option in accept allow-missing; do
              git log --format="%(trailers:key=Benchmark-$option,valueonly,unfold)" "$base..HEAD" |
                sed -n "s/^./--$option=&/p"
            done
          )
          harness run --git "$base..." --git . "$SPEC" "${meant[@]}" \
            --alternative worse --explain --out "$out" --markdown "$out/report.md" \
            --junit "$out/junit.xml" --html "$out/report.html"
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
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
