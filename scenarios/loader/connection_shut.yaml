description: A trainer's connection to its loader is shut while every process is alive.
tags: [loader]
faults:
  - {kind: break_pipe, target: {rank: 1}, at: {step: 15}}
expect:
  outcome: failed
  ranks:
    0: {symptom: peer_disconnected}
    1: {symptom: broken_pipe, steps: 15}
  diagnosis: {cause: ipc_broken, rank: 1}
