description: Healthy. Four ranks with a cache and checkpoints share a busy machine.
tags: [controls]
timeout: 5m
cluster: {ranks_per_node: 4}
workload:
  model: cnn
  width: 64
  epochs: 10
  steps_per_epoch: 20
  step_time: 30ms
  data: {decoded_size: 256KiB, cache: true}
  checkpoint: {every: 20}
observe: {gradients: true, digest_every: 5}
faults:
  - kind: cpu_pressure
    confine: false
    processes: 2
    at: {step: 1}
expect:
  outcome: completed
  diagnosis: none
