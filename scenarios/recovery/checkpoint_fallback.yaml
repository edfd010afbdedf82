description: One rank's latest checkpoint is damaged, so all ranks go back to the one before.
tags: [recovery]
workload: {checkpoint: {every: 5}}
faults:
  - {kind: corrupt_checkpoint, target: {rank: 0}, at: {step: 11}}
  - {kind: kill, target: {rank: 1}, at: {step: 12}}
mitigations:
  - {kind: restart, max_restarts: 1}
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 1, max_lost_steps: 7}
  findings: [{cause: checkpoint_corruption, rank: 0}]
