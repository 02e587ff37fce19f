# The same environment as `make install`. From this folder: conda env create -f environment.yml
name: parc
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
