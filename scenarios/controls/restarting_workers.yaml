description: Healthy. Four loader workers a rank end and start again at each epoch.
tags: [controls, torch]
timeout: 5m
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     quirks.py, restarting_workers]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch]
observe: {gradients: true, digest_every: 5}
expect:
  outcome: completed
  diagnosis: none
