description: One rank gets the SIGHUP of a closed terminal.
faults:
  - kind: hangup
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: failed
  ranks:
    1: {signal: SIGHUP}
  diagnosis: {cause: hangup, rank: 1}
