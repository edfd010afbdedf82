description: A stale job still has the master's port.
survivor_grace: 1s
faults:
  - kind: port_in_use
expect:
  outcome: failed
  diagnosis: {cause: rendezvous}
