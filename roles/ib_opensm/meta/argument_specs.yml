---
argument_specs:
  main:
    short_description: Run OpenSM on each fabric that needs a subnet manager
    description: On the group C(subnet_managers); without it, only where a survey of the whole cluster finds none.
    options:
      ib_opensm_priority:
        description:
          - A new master's priority, from 1 to 15; its standby gets one less. Running managers keep theirs.
          - Beside a master of someone else's, ours stays below that one's.
        type: int
        default: 1
      ib_opensm_routing_engine:
        description: OpenSM's routing engine. It has no effect without a switch.
        type: str
        choices: [minhop, updn, dnup, ftree, lash, dor, torus-2QoS, nue, dfsssp, sssp, ar_updn, ar_ftree]
        default: minhop
