description: One rank crashes in its backward pass.
faults:
  - kind: crash
    target: {rank: 1}
    at: {step: 12, phase: backward}
expect:
  outcome: failed
  ranks:
    1: {signal: SIGSEGV, steps: 12}
  diagnosis: {cause: process_crash, rank: 1}
