description: PyTorch DDP. One bit of one replica's weights flips, and nothing but a digest shows it.
tags: [stacks, torch]
timeout: 5m
cluster: {ranks_per_node: 3}
observe: {digest_every: 5}
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     ddp.py, "${STRESSRIG_WORK_DIR}/images"]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch, PIL]
faults:
  - kind: bit_flip
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: completed
  diagnosis: {cause: silent_corruption, rank: 1}
