description: PyTorch DDP. A rank's loader finds /dev/shm full, as in a container with the default 64 MiB.
tags: [stacks, torch]
timeout: 5m
hang_grace: 500ms
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     ddp.py, "${STRESSRIG_WORK_DIR}/images"]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch, PIL]
faults:
  - kind: shm_full
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: failed
  diagnosis: {cause: shm_exhaustion, rank: 1}
