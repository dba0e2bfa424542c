.harness:
  image: python:3.12
  variables:
    HARNESS_URL: git+https://example.com/ab-harness.git
    HARNESS_CACHE: $CI_PROJECT_DIR/.harness-cache
    GIT_STRATEGY: clone
    GIT_DEPTH: "0" # The baseline needs the history.
  cache:
    key: harness
    paths: [.harness-cache/builds]
    when: always
  before_script:
    - pip install "$HARNESS_URL"
    - mkdir -p .git/info
    - printf '/%s/\n' .harness-cache harness-report results >> .git/info/exclude

benchmarks:
  extends: .harness
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  interruptible: true
  variables:
    SPEC: bench.yaml
  script:
    # A profiler for native code, since containers do not allow perf. The verdict needs none.
    - apt-get update -qq && apt-get install -y -qq valgrind || true
    - |
      # Only a pipeline that runs on the merged result is given the target branch's commit.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      # Each trailer becomes one word, the value of its option, whatever it holds.
      mapfile -t meant < <(
        for option in accept allow-missing; do
          git log --format="%(trailers:key=Benchmark-$option,valueonly,unfold)" "$base..HEAD" |
            sed -n "s/^./--$option=&/p"
        done
      )
      harness run --git "$base" --git HEAD "$SPEC" "${meant[@]}" \
        --alternative worse --explain --out harness-report --markdown harness-report/report.md \
        --junit harness-report/junit.xml --html harness-report/report.html
  artifacts:
    when: always
    expose_as: Benchmarks
    paths: [harness-report/]
    reports:
      junit: harness-report/junit.xml

nightly-benchmarks:
  extends: .harness
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  resource_group: nightly-benchmarks
  variables:
    SPEC: nightly.yaml
    NAME: nightly # The spec's name.
  script:
    - git worktree add --detach results
    - |
      if git ls-remote --exit-code origin refs/heads/benchmark-results; then
        git fetch origin benchmark-results:benchmark-results
        git -C results switch benchmark-results
      else
        git -C results switch --orphan benchmark-results
      fi
    - harness run "$SPEC" --fail-on never || status=$?
    - harness history "results/$NAME" --html history.html || status=${status:-$?}
    - git -C results add --all
    - |
      git -C results -c user.name=harness -c user.email=harness@localhost \
        commit --message "Add benchmark results"
    - git push origin benchmark-results
    - exit "${status:-0}"
  artifacts:
    when: always
    paths: [history.html]
