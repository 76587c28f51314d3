---
# Written from meta/argument_specs.yml by `make docs`.
iommu_grub_mode: auto
iommu_grub_allow_off: false
iommu_grub_acs: auto
iommu_grub_acs_bridges: []
iommu_grub_retry: false
