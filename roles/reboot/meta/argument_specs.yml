---
argument_specs:
  main:
    short_description: Reboot the nodes that need it, one of each kind first
    description: The only role that reboots. C(cluster_reboot) says which nodes it may take.
