description: A co-tenant takes some of a rank's memory and leaves enough; the job completes and nothing is found.
tags: [memory]
cluster:
  limits:
    memory: {headroom: 128MiB}
faults:
  - {kind: memory_pressure, size: 64MiB, target: {rank: 1}, at: {step: 5}}
expect:
  outcome: completed
  diagnosis: none
