---
# Written from meta/argument_specs.yml by `make docs`.
galaxy_info:
  author: accelops.cluster maintainers
  description: Set the IOMMU mode and turn ACS redirection off, by kernel arguments that are tried before they are kept
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
      versions:
        - bookworm
        - trixie
    - name: Ubuntu
      versions:
        - jammy
        - noble
    - name: EL
      versions:
        - "9"
