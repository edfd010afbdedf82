description: The manager behind a Keras generator is OOM-killed; the others only see a broken pipe.
tags: [stacks, tensorflow]
timeout: 5m
cluster: {ranks_per_node: 1, device: cpu}
workload:
  command: [python3, keras_generator.py]
  cwd: ../../workloads/stacks
  env: {KERAS_BACKEND: tensorflow, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [keras, tensorflow]
faults:
  - kind: memory_pressure
    target: {rank: 0, process: loader_manager}
    at: {step: 15}
expect:
  outcome: failed
  ranks:
    0: {symptom: broken_pipe}
  diagnosis: {cause: host_oom, rank: 0, process: loader_manager}
