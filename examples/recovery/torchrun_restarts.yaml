description: torchrun restarts the job by itself, and is measured as stressrig's own restart is.
timeout: 5m
cluster: {ranks_per_node: 2, device: cpu}
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --max-restarts, "1",
     --rdzv-backend, c10d, --rdzv-endpoint, "${MASTER_ADDR}:0", --local-addr, "${MASTER_ADDR}",
     resumable_ddp.py, "${STRESSRIG_WORK_DIR}/checkpoint.pt"]
  per: node
  env:
    GLOO_SOCKET_IFNAME: lo
    TMPDIR: "${STRESSRIG_WORK_DIR}"
    # With one store for all attempts, Gloo can read the last attempt's addresses.
    TORCH_DISABLE_SHARE_RDZV_TCP_STORE: "1"
  python_modules: [torch]
faults:
  - kind: kill
    target: {rank: 1}
    at: {step: 17}
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 1, max_lost_steps: 5}
