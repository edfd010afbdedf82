description: The scheduler takes one rank's place back.
faults:
  - kind: preempt
    grace: 2s
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: failed
  ranks:
    1: {signal: SIGTERM}
  diagnosis: {cause: preemption, rank: 1}
