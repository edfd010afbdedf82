description: A base for explore. It expects nothing, so each drawn fault must get its right diagnosis.
stall_timeout: 3s
survivor_grace: 2s
cluster: {ranks_per_node: 3}
workload:
  model: cnn
  width: 128
  epochs: 5
  steps_per_epoch: 20
  step_time: 8ms
  checkpoint: {every: 10}
observe: {gradients: true, digest_every: 5}
