description: PyTorch DDP. The scheduler takes one rank's place back.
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
  - kind: preempt
    grace: 2s
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: failed
  ranks:
    1: {signal: SIGTERM}
  diagnosis: {cause: preemption, rank: 1}
