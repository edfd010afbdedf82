description: The loader's manager is hung up on, as at logout; another cause of what loader_broken_pipe shows.
tags: [loader]
cluster: {ranks_per_node: 1}
faults:
  - {kind: kill, signal: SIGHUP, target: {process: loader_manager}, at: {step: 15}}
expect:
  outcome: failed
  ranks:
    0: {symptom: broken_pipe, steps: 15}
  diagnosis: {cause: hangup, process: loader_manager, chain: [hangup, ipc_broken]}
