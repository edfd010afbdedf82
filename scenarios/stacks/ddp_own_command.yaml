description: PyTorch DDP. Your own commands freeze one rank and thaw it.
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
  - kind: command
    inject: [sh, -c, "kill -STOP $STRESSRIG_TARGET_PID"]
    undo: [sh, -c, "kill -CONT $STRESSRIG_TARGET_PID"]
    cause: hang
    target: {rank: 1}
    at: {step: 12}
    for: 3s
expect:
  outcome: completed
  diagnosis: {cause: hang, rank: 1}
