# The oldest Python that the hook supports.
name: stressrig-oldest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.9
