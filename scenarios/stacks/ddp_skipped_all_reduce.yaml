description: PyTorch DDP. One rank leaves out an all-reduce. The job goes on, and gets stuck or fails at its end.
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
  - kind: skip_collective
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: [hung, failed]
  diagnosis: {cause: collective_mismatch, rank: 1}
