description: One rank takes longer to compute, and so every rank takes longer over each step.
workload: {epochs: 4, steps_per_epoch: 20, step_time: 10ms}
faults:
  - kind: slow
    delay: 20ms
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: completed
  diagnosis: {cause: straggler, rank: 1}
