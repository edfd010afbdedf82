name: "checkpoint_fallback"
description: "One rank's latest checkpoint is damaged, so all ranks go back to the one before."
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
faults:
  - kind: corrupt_checkpoint
    mode: flip
    path: "${STRESSRIG_WORK_DIR}/checkpoints/*"
    probability: 1
    count: 1
    target:
      rank: 0
      process: trainer
    at:
      step: 11
  - kind: kill
    signal: SIGKILL
    target:
      rank: 1
      process: trainer
    at:
      step: 12
mitigations:
  - kind: restart
    max_restarts: 1
    backoff: 0s
expect:
  outcome: recovered
  findings:
    - cause: checkpoint_corruption
      rank: 0
  same_result: true
  recovery:
    restarts: 1
    max_lost_steps: 7
