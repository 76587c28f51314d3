---
# Written from meta/argument_specs.yml by `make docs`.
cuda_nccl_tests_version: 2.19.6
