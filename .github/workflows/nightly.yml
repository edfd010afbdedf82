# The test suites that .ci/run leaves out, and the built-in scenarios on GPUs.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  suite:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        suite: [extended, sanitizers, cuda-build, long]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: ./dev test ${{ matrix.suite }}

  # Its nodes are namespaces that only root can make.
  cluster:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo --preserve-env env "PATH=$PATH" ./dev test cluster

  # Each scenario five times, in shards. It needs a runner of your own with the label gpu, an NVIDIA
  # driver, and the repository variable GPU_RUNNERS set to true.
  shard:
    if: vars.GPU_RUNNERS == 'true'
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      # A scenario whose device is auto would pass on the CPU of a runner that has lost its GPU.
      - name: Check that the workload finds a GPU
        run: |
          ./dev build
          build/bin/stressrig-workload --describe | grep '^gpus [1-9]'
      - name: Scenarios against their baselines
        run: >-
          ./dev run scenarios/*.yaml scenarios/{loader,memory,network,process,recovery,storage,training}
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --repeat 5 --max-flakiness 0
          --baseline results/baselines --slack 30s
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: runs-${{ matrix.shard }}
          path: results/runs

  report:
    needs: shard
    if: ${{ !cancelled() && vars.GPU_RUNNERS == 'true' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      STRESSRIG_FLAVOUR: harness
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/download-artifact@v4
        with:
          pattern: runs-*
          path: nightly
      - run: ./dev build
      - run: |
          build/bin/stressrig report nightly --junit nightly/junit.xml --summary nightly/summary.md
          cat nightly/summary.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: nightly
          path: nightly
