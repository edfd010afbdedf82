description: Other jobs fill the memory and the loader's manager is killed; the trainer only sees a broken pipe.
cluster: {ranks_per_node: 1}
workload:
  model: cnn
  epochs: 3
  steps_per_epoch: 10
  data: {workers: 2}
faults:
  - kind: memory_pressure
    target: {rank: 0, process: loader_manager}
    at: {step: 15}
expect:
  outcome: failed
  ranks:
    0: {symptom: broken_pipe, steps: 15}
  diagnosis: {cause: host_oom, rank: 0, process: loader_manager, chain: [host_oom, ipc_broken]}
