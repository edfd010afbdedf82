name: "twin"
tags: ["recovery"]
seed: 1
timeout: 1m
survivor_grace: 10s
hang_grace: never
stall_timeout: 1m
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
  checkpoint:
    every: 5
    naive: false
