description: dataset.cache() outgrows a remote TensorFlow worker; the client only sees a closed socket.
tags: [stacks, tensorflow]
timeout: 5m
cluster:
  device: cpu
  limits: {memory: 1GiB, ranks: 1}
workload:
  command: [python3, tf_remote.py, "${RANK}", "${MASTER_ADDR}:${MASTER_PORT}"]
  cwd: ../../workloads/stacks
  python_modules: [tensorflow]
expect:
  outcome: failed
  ranks:
    0: {symptom: peer_disconnected}
    1: {signal: SIGKILL}
  diagnosis: {rank: 1, chain: [memory_leak, host_oom]}
