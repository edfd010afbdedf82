description: PyTorch DDP. The disk is full when rank 0 saves a checkpoint.
tags: [stacks, torch]
timeout: 5m
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     ddp.py, "${STRESSRIG_WORK_DIR}/images",
     --checkpoints, "${STRESSRIG_WORK_DIR}/checkpoints"]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch, PIL]
faults:
  - kind: disk_full
    path: ${STRESSRIG_WORK_DIR}/checkpoints/*
    at: {step: 12}
expect:
  outcome: failed
  diagnosis: {cause: disk_full, rank: 0}
