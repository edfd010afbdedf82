description: One rank leaves out an all-reduce. The job goes on, and gets stuck or fails at its end.
hang_grace: 500ms
faults:
  - kind: skip_collective
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: [hung, failed]
  diagnosis: {cause: collective_mismatch, rank: 1}
