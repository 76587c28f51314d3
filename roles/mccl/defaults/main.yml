---
# Written from meta/argument_specs.yml by `make docs`.
mccl_smartio: true
