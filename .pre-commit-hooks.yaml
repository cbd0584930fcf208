- id: stridewise
  name: stridewise
  description: Finds faults in GPU tensor layouts; with --fix it applies the safe fixes
  entry: stridewise check
  language: rust
  files: \.(py|ipynb|cu|cuh|cpp|cc|cxx|hpp|h|inl|cuf|CUF|f90|F90|layout)$
  # One process, since it uses all cores itself and parses shared imports once.
  require_serial: true
