description: A base for explore, on PyTorch DDP under torchrun. Give it --path '${STRESSRIG_WORK_DIR}/*'.
tags: [stacks, torch]
timeout: 5m
stall_timeout: 3s
workload:
  command:
    [torchrun, --nproc-per-node, "${NPROC_PER_NODE}", --master-port, "${MASTER_PORT}",
     ddp.py, "${STRESSRIG_WORK_DIR}/images", --epochs, 10, --width, 64,
     --checkpoints, "${STRESSRIG_WORK_DIR}/checkpoints"]
  per: node
  cwd: ../../workloads/stacks
  env: {GLOO_SOCKET_IFNAME: lo, TMPDIR: "${STRESSRIG_WORK_DIR}"}
  python_modules: [torch, PIL]
  checkpoint_path: ${STRESSRIG_WORK_DIR}/checkpoints/*
observe: {gradients: true, digest_every: 5}
