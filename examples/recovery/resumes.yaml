description: A PyTorch job is killed, and resumes to the weights of an undisturbed run.
timeout: 5m
cluster: {ranks_per_node: 2, device: cpu}
workload:
  command: [python3, resumable_ddp.py, "${STRESSRIG_WORK_DIR}/checkpoint.pt"]
  env: {GLOO_SOCKET_IFNAME: lo, OMP_NUM_THREADS: "1"}
  python_modules: [torch]
faults:
  - kind: kill
    target: {rank: 1}
    at: {step: 17}
mitigations:
  - {kind: restart, max_restarts: 1}
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 1, max_lost_steps: 5}
