---
# Written from meta/argument_specs.yml by `make docs`.
health_rules: []
health_waivers: []
health_temperature_limit: 90
health_corrected_ecc_limit: 1000
health_port_error_limit: 100
health_previous_boot_days: 7
