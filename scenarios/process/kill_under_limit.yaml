description: A rank with a memory limit gets a plain SIGKILL, which must not be taken for an OOM kill.
tags: [process]
cluster:
  limits:
    memory: {headroom: 64MiB}
faults:
  - {kind: kill, signal: SIGKILL, target: {rank: 1}, at: {step: 12}}
expect:
  outcome: failed
  ranks:
    0: {symptom: peer_disconnected}
    1: {signal: SIGKILL, steps: 12}
  diagnosis: {cause: process_killed, rank: 1}
