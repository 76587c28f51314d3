---
argument_specs:
  main:
    short_description: Check the health of accelerators, adapters and their hosts
    description:
      - Runs one module on each node, changes nothing there, and compares alike nodes with each other.
      - Run alone, it fails each node that has a critical finding or a check that could not run.
    options:
      health_rules:
        description: The site's own checks, as JMESPath expressions over a node's facts.
        type: list
        elements: dict
        default: []
        options:
          name: {description: The check's name in reports and waivers., type: str, required: true}
          assert: {description: An expression that is true on a healthy node., type: str, required: true}
          when: {description: An expression that is true on the nodes that the rule is for., type: str}
          severity:
            description: That of the finding; C(critical) fails the node.
            type: str
            choices: [info, warning, critical]
            default: critical
          message: {description: What is wrong., type: str}
          fix: {description: How to mend it., type: str}
      health_waivers:
        description: Checks whose findings become information, shown with the reason.
        type: list
        elements: dict
        default: []
        options:
          check: {description: The name of a built-in check or of a rule., type: str, required: true}
          reason: {description: Shown in the report., type: str, required: true}
          nodes: {description: Inventory names; unset means every node that has the variable., type: list, elements: str}
          containing: {description: Waive only findings whose message holds this text., type: str}
      health_expected_accelerators:
        description: How many accelerators the node must have on its bus. Unset, alike nodes show it.
        type: int
      health_expected_ports:
        description: How many InfiniBand and RoCE ports must have a link. Unset, alike nodes and the port's past show it.
        type: int
      health_temperature_limit:
        description: Degrees Celsius from which a device is warned of, where its tool names no limit.
        type: int
        default: 90
      health_corrected_ecc_limit:
        description: Corrected ECC errors that a device may have since its driver was loaded.
        type: int
        default: 1000
      health_port_error_limit:
        description: Errors of each kind that a port may count for each day since the boot.
        type: int
        default: 100
      health_previous_boot_days:
        description: For how many days after a reboot the critical events before it are warned of.
        type: int
        default: 7
