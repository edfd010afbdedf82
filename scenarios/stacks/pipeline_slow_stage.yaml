description: The middle stage of a pipeline slows down, so both of its neighbours wait for it.
tags: [stacks, torch]
timeout: 5m
cluster: {ranks_per_node: 3}
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     pipeline.py, --stages, 3, --steps, 70]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch]
faults:
  - kind: slow
    delay: 50ms
    target: {rank: 1}
    at: {step: 30}
expect:
  outcome: completed
  diagnosis: {cause: straggler, rank: 1}
