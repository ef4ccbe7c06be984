# Checks a merge request against the commit that it started from. Copy this into .gitlab-ci.yml.
jobcompat:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    JOBCOMPAT_AGAINST: git:$CI_MERGE_REQUEST_DIFF_BASE_SHA
  before_script:
    # Set JOBCOMPAT_SOURCE in the project's variables, as git+https://HOST/OWNER/jobcompat@COMMIT.
    - pip install --quiet "$JOBCOMPAT_SOURCE"
  script:
    # The first run writes the report. The second writes the log, and decides.
    - jobcompat check jobs --format junit > jobcompat.xml || true
    - jobcompat check jobs
  artifacts:
    when: always
    reports:
      junit: jobcompat.xml
