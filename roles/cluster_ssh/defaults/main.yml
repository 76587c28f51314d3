---
# Written from meta/argument_specs.yml by `make docs`.
cluster_ssh_user: accelops
cluster_ssh_hosts_entries: true
