name: "epoch_leak"
description: "A leak in each epoch ends in a segmentation fault, always in the same epoch."
seed: 1
timeout: 1m
survivor_grace: 10s
cluster:
  nodes: 1
  ranks_per_node: 1
  device: cpu
  limits:
    address_space:
      headroom: 528MiB
    ranks: all
workload:
  model: cnn
  width: 256
  epochs: 50
  steps_per_epoch: 4
  batch_size: 16
  step_time: 0s
  threads: 1
  data:
    samples: 640
    sample_size: 4KiB
    decoded_size: 0B
    workers: 2
    cache: false
faults:
  - kind: leak
    resource: host_memory
    amount: 32MiB
    per: epoch
    unchecked: true
    reserve: 8MiB
    target:
      rank: 0
      process: trainer
expect:
  outcome: failed
  ranks:
    0:
      signal: SIGSEGV
  diagnosis:
    cause: memory_leak
    rank: 0
