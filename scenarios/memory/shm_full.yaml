description: A rank's loader finds /dev/shm full, as in a container with the default 64 MiB.
hang_grace: 500ms
faults:
  - kind: shm_full
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: failed
  diagnosis: {cause: shm_exhaustion, rank: 1}
