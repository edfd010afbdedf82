description: One rank blocks for ever, and the other would wait 30 minutes before it said so.
hang_grace: 500ms
faults:
  - kind: hang
    target: {rank: 1}
    at: {step: 12, phase: forward}
expect:
  outcome: hung
  diagnosis: {cause: hang, rank: 1}
