---
argument_specs:
  main:
    short_description: Set resource limits, the CPU governor and SMT
    description: Locked memory becomes unlimited for every login, as RDMA needs.
    options:
      node_tuning_open_files:
        description: The limit on open files for logins.
        type: int
        default: 102400
      node_tuning_governor:
        description: The CPU frequency governor, where the platform offers it.
        type: str
        choices: [performance, keep]
        default: performance
      node_tuning_smt:
        description: C(off) takes the sibling threads offline, now and at every boot.
        type: str
        choices: [keep, "off"]
        default: keep
