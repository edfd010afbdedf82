description: A rank is slow for 3 steps in every 10, and a loader is paused on a line of output. Neither lasts long enough to matter.
workload: {epochs: 4, steps_per_epoch: 10, step_time: 10ms}
faults:
  - kind: slow
    delay: 20ms
    target: {rank: 1}
    at: {step: 5}
    for: {steps: 3}
    every: {steps: 10}
  - kind: pause
    target: {rank: 0, process: loader_worker}
    at: {log: "epoch 1/"}
    for: 200ms
expect:
  outcome: completed
  diagnosis: none
