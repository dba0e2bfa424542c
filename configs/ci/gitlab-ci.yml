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
    SPEC: nightly.yaml # With a pinned baseline, as `harness init --nightly` writes it.
    NAME: nightly # The spec's name.
    TITLE: The nightly benchmarks have regressed
  cache:
    key: harness-nightly
    paths: [.harness-cache/builds, .harness-cache/history]
    when: always
  script:
    - git worktree add --detach results
    - |
      if git ls-remote --exit-code origin refs/heads/benchmark-results; then
        git fetch origin benchmark-results:benchmark-results
        git -C results switch benchmark-results
      else
        git -C results switch --orphan benchmark-results
      fi
    - |
      keep() {
        git -C results add --all
        git -C results diff --cached --quiet ||
          git -C results -c user.name=harness -c user.email=harness@localhost \
            commit --message "Add benchmark results"
        git push origin benchmark-results
      }
    - harness run "$SPEC" --fail-on never || measured=$?
    - keep # The search for a commit may outlast the job's time limit.
    - |
      mkdir -p harness-report
      harness history "results/$NAME" --bisect --site harness-report/site \
        --markdown harness-report/history.md --junit harness-report/junit.xml || status=$?
    - keep
    - |
      # Keep an issue open while a regression is. A job's own token may not write issues.
      issues() {
        curl --fail --silent --show-error --header "PRIVATE-TOKEN: $ISSUES_TOKEN" \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/issues$1" "${@:2}"
      }
      if [ -n "${ISSUES_TOKEN:-}" ]; then
        report=(--data-urlencode description@harness-report/history.md)
        issue=$(issues "?state=opened&labels=benchmark-regression" |
          python3 -c 'import json, sys; print(*[each["iid"] for each in json.load(sys.stdin)[:1]])')
        case ${status:-0}:$issue in
          1:) issues "?labels=benchmark-regression" --data-urlencode "title=$TITLE" "${report[@]}" ;;
          1:*) issues "/$issue" --request PUT "${report[@]}" ;;
          0:?*) issues "/$issue?state_event=close" --request PUT ;;
        esac
      fi
    - exit "${measured:-${status:-0}}"
  artifacts:
    when: always
    paths: [harness-report/]
    reports:
      junit: harness-report/junit.xml

# GitLab publishes only from a job that passed, and the site matters most when that one has not.
pages:
  image: python:3.12
  needs: [nightly-benchmarks]
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  variables:
    GIT_STRATEGY: none
  script:
    - rm -rf public
    - mv harness-report/site public
  artifacts:
    paths: [public]
