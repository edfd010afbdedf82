description: One rank leaks under a memory limit until it is OOM-killed; the leak is named, not the kill.
tags: [memory]
cluster:
  ranks_per_node: 2
  limits:
    memory: {headroom: 200MiB}
workload: {epochs: 30, steps_per_epoch: 4}
faults:
  - {kind: leak, amount: 16MiB, per: epoch, target: {rank: 1}}
expect:
  outcome: failed
  ranks:
    0: {symptom: peer_disconnected}
    1: {signal: SIGKILL}
  diagnosis: {cause: memory_leak, rank: 1, chain: [memory_leak, host_oom]}
