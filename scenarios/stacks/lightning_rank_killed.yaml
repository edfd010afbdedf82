description: The rank that Lightning's own launcher started is killed.
tags: [stacks, torch]
timeout: 5m
workload:
  command: [python3, lightning_ddp.py]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [lightning]
faults:
  - kind: kill
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: failed
  ranks:
    1: {signal: SIGKILL, steps: 12}
  diagnosis: {cause: process_killed, rank: 1, process: trainer}
