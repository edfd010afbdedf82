description: PyTorch DDP. One rank's reads turn slow. It holds the others up like a slow rank, and is none.
tags: [stacks, torch]
timeout: 5m
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     ddp.py, "${STRESSRIG_WORK_DIR}/images", --epochs, 6]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch, PIL]
faults:
  - kind: slow_read
    delay: 5ms
    path: ${STRESSRIG_WORK_DIR}/images/*.png
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: completed
  diagnosis: {cause: storage_error, rank: 1}
  findings: [{detector: slow_storage, rank: 1}]
