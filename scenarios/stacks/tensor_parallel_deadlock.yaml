description: Tensor parallelism with FSDP2. One rank blocks, and one of the others waits for it only indirectly.
tags: [stacks, torch]
timeout: 5m
hang_grace: 500ms
cluster: {ranks_per_node: 4}
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     tensor_parallel.py]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch]
faults:
  - kind: hang
    target: {rank: 3}
    at: {step: 12}
expect:
  outcome: hung
  diagnosis: {cause: hang, rank: 3}
