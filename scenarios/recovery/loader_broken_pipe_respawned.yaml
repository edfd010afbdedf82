description: The trainer of loader_broken_pipe starts a new loader, and misses no sample.
tags: [recovery]
cluster: {ranks_per_node: 1}
workload:
  model: cnn
  epochs: 3
  steps_per_epoch: 10
  data: {workers: 2}
faults:
  - kind: memory_pressure
    target: {rank: 0, process: loader_manager}
    at: {step: 15}
mitigations:
  - kind: respawn_loader
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 0, max_lost_steps: 0}
  diagnosis: {cause: host_oom, rank: 0, process: loader_manager}
