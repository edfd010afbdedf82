description: A leak in each epoch of Keras ends in a segmentation fault.
tags: [stacks, tensorflow]
timeout: 5m
cluster:
  ranks_per_node: 1
  limits:
    address_space: {headroom: 1GiB}
workload:
  command: [python3, keras_generator.py, --epochs=50]
  cwd: ../../workloads/stacks
  env:
    KERAS_BACKEND: tensorflow
    TMPDIR: ${STRESSRIG_WORK_DIR}
    # Otherwise each thread takes 64 MiB of address space, at a moment that varies.
    MALLOC_ARENA_MAX: 1
  python_modules: [keras, tensorflow]
faults:
  - kind: leak
    amount: 64MiB
    per: epoch
    unchecked: true
    reserve: 64MiB
    target: {rank: 0}
expect:
  outcome: failed
  ranks:
    0: {signal: SIGSEGV}
  diagnosis: {rank: 0, chain: [memory_leak, process_crash]}
