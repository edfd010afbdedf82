description: A preempted job saves within its grace, and loses no step.
tags: [recovery]
faults:
  - kind: preempt
    target: {rank: 1}
    at: {step: 12}
mitigations:
  - kind: checkpoint_on_signal
  - {kind: restart, max_restarts: 1}
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 1, max_lost_steps: 0}
  diagnosis: {cause: preemption, rank: 1}
