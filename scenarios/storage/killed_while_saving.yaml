description: Rank 0 is killed in the middle of writing a checkpoint.
workload: {checkpoint: {every: 10}}
faults:
  - kind: kill
    at: {step: 12, phase: checkpoint}
expect:
  outcome: failed
  ranks:
    0: {signal: SIGKILL, steps: 20}
  diagnosis: {cause: process_killed, rank: 0}
