description: PyTorch DDP. One rank crashes in its backward pass.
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
  - kind: crash
    target: {rank: 1}
    at: {step: 12, phase: backward}
expect:
  outcome: failed
  ranks:
    1: {signal: SIGSEGV, steps: 12}
  diagnosis: {cause: process_crash, rank: 1}
