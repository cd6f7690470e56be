# conda env create --file environment.yml, in a checkout. pip takes the rest from pyproject.toml.
name: asrkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - numba>=0.68,<0.69
  - numpy>=2.0
  - pysoundfile>=0.12
  - pyyaml>=6
  - pip
  - pip:
      - --editable .
