description: One of a rank's loader workers is killed; the worker is named, not the trainer that stops.
tags: [loader]
faults:
  - {kind: kill, target: {rank: 1, process: loader_worker}, at: {step: 15}}
expect:
  outcome: failed
  ranks:
    0: {symptom: peer_disconnected}
    1: {symptom: worker_died, steps: 15}
  diagnosis: {cause: process_killed, rank: 1, process: loader_worker}
