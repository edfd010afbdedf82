description: One of two JAX processes is killed.
tags: [stacks, jax]
timeout: 5m
survivor_grace: 60s
cluster: {device: cpu}
workload:
  command:
    [python3, jax_data_parallel.py, "${MASTER_ADDR}:${MASTER_PORT}", "${WORLD_SIZE}", "${RANK}"]
  cwd: ../../workloads/stacks
  progress: '^step (?P<step>\d+)'
  python_modules: [jax]
faults:
  - kind: kill
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: failed
  ranks:
    0: {symptom: peer_disconnected}
    1: {signal: SIGKILL}
  diagnosis: {cause: process_killed, rank: 1}
