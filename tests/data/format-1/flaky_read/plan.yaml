name: "flaky_read"
description: "Storage fails now and then, though every file is sound."
seed: 7
timeout: 1m
survivor_grace: 10s
cluster:
  nodes: 1
  ranks_per_node: 2
  device: auto
workload:
  model: mlp
  width: 256
  epochs: 2
  steps_per_epoch: 20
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
  - kind: read_error
    errno: EIO
    call: open
    path: "${STRESSRIG_WORK_DIR}/data/*"
    probability: 0.05
    target:
      rank: 1
      process: trainer
expect:
  outcome: failed
  ranks:
    1:
      symptom: io_error
  diagnosis:
    cause: storage_error
    rank: 1
