description: Healthy. A cache grows steadily for 100 steps, to a fifth of the memory that is left, and no further.
tags: [controls, torch]
timeout: 5m
cluster: {limits: {memory: {headroom: 500MiB}}}
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     quirks.py, bounded_cache]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch]
observe: {gradients: true, digest_every: 5}
expect:
  outcome: completed
  diagnosis: none
