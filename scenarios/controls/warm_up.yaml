description: Healthy. Memory grows by 200 MiB over the first steps, and levels off.
tags: [controls, torch]
timeout: 5m
cluster: {limits: {memory: {headroom: 1GiB}}}
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     quirks.py, warm_up]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch]
observe: {gradients: true, digest_every: 5}
expect:
  outcome: completed
  diagnosis: none
