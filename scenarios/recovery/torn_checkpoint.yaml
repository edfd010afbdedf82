description: A job that overwrites its checkpoint in place is killed while it does, and can never resume.
tags: [recovery]
workload:
  checkpoint: {every: 5, naive: true}
faults:
  - kind: kill
    target: {rank: 1}
    at: {step: 12, phase: checkpoint}
mitigations:
  - {kind: restart, max_restarts: 1}
expect:
  outcome: failed
  diagnosis: {cause: process_killed, rank: 1}
  findings: [{cause: checkpoint_corruption, rank: 1}]
