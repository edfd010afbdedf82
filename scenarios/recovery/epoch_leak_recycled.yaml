description: The leak of epoch_leak comes back in every attempt; each time the job saves and restarts before it runs out.
tags: [recovery]
timeout: 5m
cluster:
  ranks_per_node: 1
  device: cpu
  limits:
    address_space: {headroom: 528MiB}
# The watchdog acts on a job that keeps running, so its steps must not be over in a millisecond.
workload: {model: cnn, epochs: 26, steps_per_epoch: 4, step_time: 20ms}
faults:
  - kind: leak
    resource: host_memory
    amount: 32MiB
    per: epoch
    unchecked: true
    target: {rank: 0}
    at: {attempt: all}
mitigations:
  - {kind: watchdog, detector: growth, action: checkpoint}
  - {kind: restart, max_restarts: 5}
expect:
  outcome: recovered
  same_result: true
  recovery: {max_lost_steps: 0}
  diagnosis: {cause: memory_leak, rank: 0, chain: [memory_leak]}
