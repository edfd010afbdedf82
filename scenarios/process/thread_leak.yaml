description: A rank starts threads in each epoch and never joins them; the job completes, and the leak is still found.
tags: [process]
workload: {epochs: 30, steps_per_epoch: 4}
faults:
  - {kind: leak, resource: threads, amount: 4, per: epoch, target: {rank: 1}}
expect:
  outcome: completed
  diagnosis: {cause: pid_exhaustion, rank: 1}
