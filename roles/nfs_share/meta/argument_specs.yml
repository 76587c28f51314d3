---
argument_specs:
  main:
    short_description: Share one folder between the members over NFS
    description: Does nothing unless the group C(nfs_server) has a host. Root is squashed, and only members may mount.
    options:
      nfs_share_path:
        description: The folder on the server, and its mount point on the members.
        type: str
        default: /share
      nfs_share_mount_options:
        description: The members' mount options. Keep C(nofail), so that a node boots while the server is away.
        type: str
        default: rw,hard,nosuid,nodev,nofail,_netdev
