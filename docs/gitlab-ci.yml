# Checks a merge request against the commit that it started from. Copy this into .gitlab-ci.yml.
jobcompat:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    JOBCOMPAT_AGAINST: git:$CI_MERGE_REQUEST_DIFF_BASE_SHA
  before_script:
    # Set JOBCOMPAT_REPOSITORY in the project's variables, as https://HOST/OWNER/jobcompat, and JOBCOMPAT_COMMIT.
    - tools="$(mktemp -d)"
    - git init --quiet "$tools/source"
    - git -C "$tools/source" fetch --quiet --depth 1 "$JOBCOMPAT_REPOSITORY" "$JOBCOMPAT_COMMIT"
    - git -C "$tools/source" checkout --quiet FETCH_HEAD
    - python -I -m venv "$tools/venv"
    - source "$tools/venv/bin/activate"
    # The launcher adds the dependencies that the check needs.
    - pip install --quiet --no-deps "$tools/source"
  script:
    # The first run writes the report. The second writes the log, and decides.
    - python -I -m jobcompat.launcher check jobs --format junit > jobcompat.xml || true
    - python -I -m jobcompat.launcher check jobs
  artifacts:
    when: always
    reports:
      junit: jobcompat.xml
