description: A watchdog ends a deadlocked job, which would wait for 30 minutes, and it restarts.
tags: [recovery]
workload: {checkpoint: {every: 5}}
faults:
  - kind: hang
    target: {rank: 1}
    at: {step: 12, phase: forward}
mitigations:
  - kind: watchdog
  - {kind: restart, max_restarts: 1}
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 1, max_lost_steps: 2}
  diagnosis: {cause: hang, rank: 1}
