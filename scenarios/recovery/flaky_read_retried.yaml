description: The reads of flaky_read are tried again, and the job ends as if none had failed.
tags: [recovery]
seed: 7
cluster: {ranks_per_node: 2}
workload:
  epochs: 2
  steps_per_epoch: 20
  data: {workers: 2}
faults:
  - kind: read_error
    errno: EIO
    call: open
    probability: 0.05
    target: {rank: 1}
mitigations:
  - {kind: retry_reads, max_retries: 5}
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 0, max_lost_steps: 0}
  diagnosis: {cause: storage_error, rank: 1}
