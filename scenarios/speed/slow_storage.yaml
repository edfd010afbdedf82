description: One rank's reads turn slow. It holds the others up like a slow rank, and is none.
workload: {epochs: 4, steps_per_epoch: 20, step_time: 10ms}
faults:
  - kind: slow_read
    delay: 5ms
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: completed
  diagnosis: {cause: storage_error, rank: 1}
  findings: [{detector: slow_storage, rank: 1}]
