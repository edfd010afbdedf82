description: Healthy. Other processes keep every CPU busy.
tags: [controls, torch]
timeout: 5m
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     quirks.py, none]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch]
observe: {gradients: true, digest_every: 5}
faults:
  - kind: cpu_pressure
    confine: false
    processes: 4
    at: {step: 1}
expect:
  outcome: completed
  diagnosis: none
