description: A killed job restarts from its checkpoint and ends with the weights of an undisturbed run.
tags: [recovery]
cluster: {ranks_per_node: 4, device: cpu}
workload:
  epochs: 3
  steps_per_epoch: 10
  checkpoint: {every: 5}
faults:
  - kind: kill
    target: {rank: 1}
    at: {step: 17}
mitigations:
  - kind: restart
    max_restarts: 1
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 1, max_lost_steps: 2}
  diagnosis: {cause: process_killed, rank: 1}
