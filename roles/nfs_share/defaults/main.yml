---
# Written from meta/argument_specs.yml by `make docs`.
nfs_share_path: /share
nfs_share_mount_options: rw,hard,nosuid,nodev,nofail,_netdev
