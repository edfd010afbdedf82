description: The control. Nothing is injected, the job completes, and no detector may find anything.
cluster: {ranks_per_node: 2}
workload: {model: transformer, epochs: 8, steps_per_epoch: 10}
expect:
  outcome: completed
  ranks:
    0: {exit_code: 0, steps: 80, symptom: none}
    1: {exit_code: 0, steps: 80, symptom: none}
  diagnosis: none
