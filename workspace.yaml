# `dagster dev` opens the study in FNIRS_STUDY, or else the simulated one in ./demo.
load_from:
  - python_module:
      module_name: fnirs_assets.definitions
      location_name: fnirs
