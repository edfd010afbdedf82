description: Other processes take most of one rank's CPU.
workload: {model: transformer, epochs: 6, steps_per_epoch: 20}
faults:
  - kind: cpu_pressure
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: completed
  diagnosis: {cause: straggler, rank: 1}
