# The tests and linters, and the built-in scenarios against their baselines, on CPUs.
name: Pull request

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  cpu:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/cache@v4
        with:
          path: ~/.cache/stressrig
          key: stressrig-${{ hashFiles('environment.yml', 'tools/**/*.yml') }}-${{ github.sha }}
          restore-keys: stressrig-${{ hashFiles('environment.yml', 'tools/**/*.yml') }}-
      - run: .ci/run
      - name: Scenarios against their baselines
        # The baselines' times are another machine's, hence the slack.
        run: >-
          ./dev run scenarios/*.yaml scenarios/{cluster,loader,memory,network,process,recovery,storage,training}
          --device cpu --baseline results/baselines --slack 10s
          --junit results/runs/junit.xml --summary results/runs/summary.md
      - if: ${{ !cancelled() && hashFiles('results/runs/summary.md') != '' }}
        run: cat results/runs/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: runs
          path: results/runs
          if-no-files-found: ignore
