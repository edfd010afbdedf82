description: PyTorch DDP. One rank blocks for ever, and the other would wait 30 minutes before it said so.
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
  - kind: hang
    target: {rank: 1}
    at: {step: 12, phase: forward}
expect:
  outcome: hung
  diagnosis: {cause: hang, rank: 1}
