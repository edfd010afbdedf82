description: A rank opens files in each epoch and never closes them, until it can open no more.
tags: [process]
cluster:
  limits:
    open_files: {headroom: 125}
workload: {epochs: 30, steps_per_epoch: 4}
faults:
  - {kind: leak, resource: file_descriptors, amount: 10, per: epoch, target: {rank: 1}}
expect:
  outcome: failed
  ranks:
    1: {symptom: too_many_files}
  diagnosis: {cause: fd_exhaustion, rank: 1}
