description: A DataLoader worker is killed, and its rank gives up.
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
  - kind: kill
    target: {rank: 1, process: loader_worker}
    at: {step: 12}
expect:
  outcome: failed
  ranks:
    1: {symptom: worker_died}
  diagnosis: {cause: process_killed, rank: 1, process: loader_worker}
