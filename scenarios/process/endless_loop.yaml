description: One rank spins. That looks like an evaluation, so it is a notice until stall_timeout.
stall_timeout: 3s
hang_grace: 500ms
faults:
  - kind: hang
    how: spin
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: hung
  diagnosis: {cause: hang, rank: 1}
