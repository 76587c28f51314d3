---
# Written from meta/argument_specs.yml by `make docs`.
node_tuning_open_files: 102400
node_tuning_governor: performance
node_tuning_smt: keep
