description: A leak in proportion to the data set, at four sizes; the epochs that it lasts go with 1/size.
tags: [memory]
# The data sets of the epoch_leak incident, at 4 bytes leaked for each 100 elements.
cluster:
  ranks_per_node: 1
  limits:
    address_space: {headroom: 388MB}
workload: {epochs: 150, steps_per_epoch: 2}
faults:
  - {kind: leak, amount: 32MB, per: epoch, unchecked: true}
matrix:
  faults.0.amount:
    - 32MB    # 80,000 x 10,000
    - 8MB     # 80,000 x 2,500
    - 4.8MB   # 80,000 x 1,500
    - 3.6MB   # 60,000 x 1,500
expect:
  outcome: failed
  ranks:
    0: {signal: SIGSEGV}
  diagnosis: {cause: memory_leak, rank: 0, chain: [memory_leak, process_crash]}
