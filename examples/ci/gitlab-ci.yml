# Add to .gitlab-ci.yml, and replace train.py with your training command.
# Set the CI/CD variable REPORTGEN_SOURCE to reportgen's git URL (git+https://...) or to a path in your checkout.
model-report:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    - pip install "${REPORTGEN_SOURCE:?Set this variable to the git URL or path of reportgen}"
  script:
    - base="$(mktemp -d)"
    - git archive "$CI_MERGE_REQUEST_DIFF_BASE_SHA" | tar -x -C "$base"
    - (cd "$base" && python train.py "$CI_PROJECT_DIR/runs/base")
    - python train.py runs/change
    # Whoever can see the job can open its artifacts; add --redact if the rows are confidential.
    - >-
      reportgen build runs/change --baseline runs/base --seal-test --fail-on warning --only-new
      -o report.html -o report.xml
  artifacts:
    when: always
    expose_as: Model report
    paths:
      - report.html
    reports:
      junit: report.xml
