description: PyTorch DDP. Rank 0 is killed in the middle of writing a checkpoint.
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
  - kind: kill
    at: {step: 12, phase: checkpoint}
expect:
  outcome: failed
  ranks:
    0: {signal: SIGKILL, steps: 20}
  diagnosis: {cause: process_killed, rank: 0}
