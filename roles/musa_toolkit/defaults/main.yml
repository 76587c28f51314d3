---
# Written from meta/argument_specs.yml by `make docs`.
musa_toolkit_any_driver: false
musa_toolkit_visible_devices: []
musa_toolkit_mudnn: true
musa_toolkit_triton: true
