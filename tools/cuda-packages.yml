# What the CUDA flavour has in place of the libtorch line of environment.yml. The workload has no
# kernels of its own, so it needs the headers that libtorch includes, and no nvcc.
dependencies:
  - libtorch=2.10.0=cuda129_mkl*
  - cuda-version=12.9
  - cuda-cudart-dev
  - cuda-crt-dev_linux-64
  - libcublas-dev
  - libcusolver-dev
  - libcusparse-dev
  - nccl
