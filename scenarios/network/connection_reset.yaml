description: A connection between two ranks is reset. They print what they would if one had died.
survivor_grace: 2s  # Gloo may never notice on the side that was reset
faults:
  - kind: reset_connection
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: failed
  diagnosis: {cause: network}
