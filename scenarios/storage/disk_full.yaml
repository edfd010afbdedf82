description: The disk is full when rank 0 saves a checkpoint.
workload: {checkpoint: {every: 5}}
faults:
  - kind: disk_full
    path: ${STRESSRIG_WORK_DIR}/checkpoints/*
    at: {step: 12}
expect:
  outcome: failed
  diagnosis: {cause: disk_full, rank: 0}
