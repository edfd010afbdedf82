description: Healthy. The first step takes seconds, and longer on one rank, as with a compiler.
tags: [controls, torch]
timeout: 5m
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     quirks.py, slow_first_step]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch]
observe: {gradients: true, digest_every: 5}
expect:
  outcome: completed
  diagnosis: none
