description: Healthy. The log is full of warnings about NaN, and the loss is sound.
tags: [controls, torch]
timeout: 5m
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     quirks.py, nan_warnings]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch]
observe: {gradients: true, digest_every: 5}
expect:
  outcome: completed
  diagnosis: none
