description: One bit of one replica's weights flips, and nothing but a digest shows it.
cluster: {ranks_per_node: 3}
observe: {digest_every: 5}
faults:
  - kind: bit_flip
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: completed
  diagnosis: {cause: silent_corruption, rank: 1}
