name: "ddp_peer_oom"
description: "One rank is OOM-killed without a word; the other only says that its peer went away."
seed: 1
timeout: 1m
survivor_grace: 10s
cluster:
  nodes: 1
  ranks_per_node: 2
  device: auto
workload:
  model: mlp
  width: 256
  epochs: 3
  steps_per_epoch: 10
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
  - kind: memory_pressure
    target:
      rank: 1
      process: trainer
    at:
      step: 12
expect:
  outcome: failed
  ranks:
    0:
      symptom: peer_disconnected
    1:
      signal: SIGKILL
  diagnosis:
    cause: host_oom
    rank: 1
