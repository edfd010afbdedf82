description: One rank's gradient is NaN once. Averaging hands it to all, and the job still exits with 0.
observe: {gradients: true}
faults:
  - kind: nan_gradient
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: completed
  diagnosis: {cause: numeric, rank: 1}
