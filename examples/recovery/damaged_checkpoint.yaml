description: The job keeps one checkpoint, so it cannot resume once that is damaged.
timeout: 5m
cluster: {ranks_per_node: 2, device: cpu}
workload:
  command: [python3, resumable_ddp.py, "${STRESSRIG_WORK_DIR}/checkpoint.pt"]
  env: {GLOO_SOCKET_IFNAME: lo, OMP_NUM_THREADS: "1"}
  python_modules: [torch]
faults:
  - {kind: corrupt_checkpoint, mode: zero, path: "${STRESSRIG_WORK_DIR}/checkpoint.pt", at: {step: 16}}
  - {kind: kill, target: {rank: 1}, at: {step: 17}}
mitigations:
  - {kind: restart, max_restarts: 1}
expect:
  outcome: failed
  findings: [{cause: checkpoint_corruption}]
