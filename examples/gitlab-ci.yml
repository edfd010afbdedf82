# For a project that keeps its scenarios in stress/, on runners that have stressrig in PATH.
stress:
  tags: [gpu]
  parallel: 4
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - >-
      stressrig run stress --tag nightly --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --repeat 5
      --baseline stress/baselines --out runs --junit runs/junit.xml
  artifacts:
    when: always
    paths: [runs]
    reports:
      junit: runs/junit.xml
