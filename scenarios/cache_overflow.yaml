description: A data cache fills the remote worker's memory in epoch 26 of 30; its peer only sees a closed connection.
# No fault is injected. Rank 1 stands for the remote worker, and has less memory than the cache
# will need. Each step caches 4 samples of 2 MiB, so the 51st after the first is the one too many.
cluster:
  ranks_per_node: 2
  limits:
    ranks: [1]
    memory: {headroom: 404MiB}
workload:
  epochs: 30
  steps_per_epoch: 2
  batch_size: 4
  data: {samples: 480, decoded_size: 2MiB, cache: true}
expect:
  outcome: failed
  ranks:
    0: {symptom: peer_disconnected}
    1: {signal: SIGKILL}
  # From outside, a cache that never stops growing is a leak.
  diagnosis: {cause: memory_leak, rank: 1, chain: [memory_leak, host_oom]}
