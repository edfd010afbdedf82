description: The OOM kill of ddp_peer_oom costs two steps, when the job restarts from a checkpoint.
tags: [recovery]
cluster: {ranks_per_node: 2}
workload: {model: mlp, epochs: 3, steps_per_epoch: 10, checkpoint: {every: 5}}
faults:
  - kind: memory_pressure
    target: {rank: 1}
    at: {step: 12}
mitigations:
  - {kind: restart, max_restarts: 1}
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 1, max_lost_steps: 2}
  diagnosis: {cause: host_oom, rank: 1}
