description: A DataLoader worker gets EIO from an image folder in which every file is sound.
tags: [stacks, torch]
timeout: 5m
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     ddp.py, "${STRESSRIG_WORK_DIR}/images"]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch, PIL]
faults:
  - kind: read_error
    errno: EIO
    call: open
    path: ${STRESSRIG_WORK_DIR}/images/*.png
    probability: 0.02
    target: {rank: 1, process: loader_worker}
expect:
  outcome: failed
  ranks:
    1: {symptom: io_error}
  diagnosis: {cause: storage_error, rank: 1, process: loader_worker}
