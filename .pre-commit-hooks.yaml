- id: stridewise
  name: stridewise
  description: Finds faults in GPU tensor layouts; with --fix it applies the safe fixes
  entry: stridewise check
  # pip builds the binary with cargo. `language: rust` could pass it no flags, and would build the explorer.
  language: python
  additional_dependencies: ["--config-settings=build-args=--no-default-features --locked"]
  files: (?i)\.(py|ipynb|cu|cuh|cpp|cc|cxx|hpp|h|inl|cuf|f90|layout)$
  # One process, since it uses all cores itself and parses shared imports once.
  require_serial: true
