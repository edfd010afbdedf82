description: One rank deadlocks, and the job's own watchdog must notice within ten seconds.
timeout: 5m
survivor_grace: 1s
cluster: {ranks_per_node: 2, device: cpu}
workload:
  command: [python3, resumable_ddp.py, "${STRESSRIG_WORK_DIR}/checkpoint.pt", --watchdog, "5"]
  env: {GLOO_SOCKET_IFNAME: lo, OMP_NUM_THREADS: "1"}
  python_modules: [torch]
faults:
  - kind: hang
    target: {rank: 1}
    at: {step: 17}
mitigations:
  - {kind: restart, max_restarts: 1}
detectors:
  - {name: own_watchdog, log: '^watchdog: no step', cause: hang}
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 1, max_lost_steps: 5}
  findings: [{detector: own_watchdog, within: 10s}]
