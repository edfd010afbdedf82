# For the scenarios tagged torch.
name: stressrig-torch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch=2.10.0=cpu*
  - lightning=2.6
  - transformers=5.17
  - accelerate=1.13
  - pillow=12
