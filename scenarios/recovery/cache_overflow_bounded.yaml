description: The cache of cache_overflow stops at a size that its memory can hold.
tags: [recovery]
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
mitigations:
  - {kind: bounded_cache, max: 64MiB}
expect:
  outcome: recovered
  same_result: true
  recovery: {restarts: 0, max_lost_steps: 0}
  diagnosis: none
