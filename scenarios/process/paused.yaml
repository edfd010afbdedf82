description: One rank is stopped for three seconds. Nothing is printed, and the job then completes.
faults:
  - kind: pause
    target: {rank: 1}
    at: {step: 12}
    for: 3s
expect:
  outcome: completed
  diagnosis: {cause: hang, rank: 1}
