description: One rank of Hugging Face's Trainer is killed.
tags: [stacks, torch]
timeout: 5m
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     hf_trainer.py, "${STRESSRIG_WORK_DIR}/output"]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch, transformers, accelerate]
faults:
  - kind: kill
    target: {rank: 1}
    at: {step: 12}
expect:
  outcome: failed
  ranks:
    1: {signal: SIGKILL, steps: 12}
  diagnosis: {cause: process_killed, rank: 1, process: trainer}
