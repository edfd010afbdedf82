description: Pipeline, tensor and data parallelism on eight ranks. One rank of the last stage blocks.
tags: [stacks, torch]
timeout: 5m
hang_grace: 500ms
cluster: {ranks_per_node: 8}
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     pipeline.py, --stages, 2, --tensor, 2]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch]
faults:
  - kind: hang
    target: {rank: 5}
    at: {step: 12}
expect:
  outcome: hung
  diagnosis: {cause: hang, rank: 5}
