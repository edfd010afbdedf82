# The CPU flavour. ./dev derives the CUDA flavour from it by replacing the libtorch line.
name: stressrig
channels:
  - conda-forge
  - nodefaults
dependencies:
  - libtorch=2.10.0=cpu*
  - gxx_linux-64=14.4
  - sysroot_linux-64=2.28  # the oldest glibc that the binaries must run on
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - patchelf=0.19
  - fmt=12.1
  - cli11=2.7
  - yaml-cpp=0.8
  - nlohmann_json=3.12
  - re2=2025.11.05
  - xxhash=0.8
  - zlib=1.3
  - pugixml=1.15
  - gtest=1.18
  - benchmark=1.9
