description: PyTorch DDP. Other processes take most of one rank's CPU.
tags: [stacks, torch]
timeout: 5m
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     ddp.py, "${STRESSRIG_WORK_DIR}/images", --epochs, 8, --width, 64]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch, PIL]
faults:
  - kind: cpu_pressure
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: completed
  diagnosis: {cause: straggler, rank: 1}
