description: PyTorch DDP. One rank spins. That looks like an evaluation, so it is a notice until stall_timeout.
tags: [stacks, torch]
timeout: 5m
stall_timeout: 3s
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
    how: spin
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: hung
  diagnosis: {cause: hang, rank: 1}
