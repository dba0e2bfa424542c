.harness:
  image: python:3.12
  variables:
    HARNESS_URL: git+https://example.com/ab-harness.git
    HARNESS_CACHE: $CI_PROJECT_DIR/.harness-cache
    GIT_STRATEGY: clone
    GIT_DEPTH: "0" # The baseline needs the history.
  cache:
    key: harness
    paths: [.harness-cache]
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
    - |
      harness run --git "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --git . "$SPEC" \
        --alternative worse --out harness-report --markdown harness-report/report.md \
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
