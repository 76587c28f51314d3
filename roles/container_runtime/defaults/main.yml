---
# Written from meta/argument_specs.yml by `make docs`.
container_runtime_always: false
container_runtime_toolkit: false
container_runtime_daemon: {}
container_runtime_packages: []
