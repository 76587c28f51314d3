---
argument_specs:
  main:
    short_description: Set the IOMMU mode and turn ACS redirection off, by kernel arguments that are tried before they are kept
    description:
      - Changes only its own kernel arguments. New ones are tried for one boot, and kept once the node is back with them.
      - Left to itself, it does not touch guests, hosts that pass devices through, or nodes without accelerators.
    options:
      iommu_grub_mode:
        description: >-
          C(auto) follows the accelerators' vendor and model, and C(keep) leaves the mode as it is.
          Any other value applies to guests and to nodes without accelerators too.
        type: str
        choices: [auto, passthrough, translated, "off", keep]
        default: auto
      iommu_grub_allow_off:
        description: Lets C(auto) turn off a running IOMMU for accelerators that need it off.
        type: bool
        default: false
      iommu_grub_acs:
        description: >-
          C(auto) turns ACS redirection off on the bridges above the accelerators and their adapters,
          and C(keep) leaves it as it is.
        type: str
        choices: [auto, keep]
        default: auto
      iommu_grub_acs_bridges:
        description: >-
          Bridges to use instead of those that are found, by id (C(1000:c030)) or by address (C(0000:17:00.0)).
          Put each in quotes.
        type: list
        elements: str
        default: []
      iommu_grub_retry:
        description: Try arguments once more although the node came back without them from their last trial.
        type: bool
        default: false
