# For the scenarios tagged tensorflow.
name: stressrig-tensorflow
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - tensorflow=2.19.1=cpu*
  - keras=3.15
