---
argument_specs:
  main:
    short_description: Install MCCL and SmartIO
    description:
      - They come from the SDK folder in C(cluster_artifacts_dir). MCCL goes where the toolkit is.
      - Run alone, it also reports a wrong IOMMU mode, ACS redirection, a dead fabric and a slow governor.
    options:
      mccl_archive:
        description: MCCL, as a file name in C(cluster_artifacts_dir), a path or an address. It replaces any other.
        type: str
      mccl_smartio:
        description: Install SmartIO and load C(mt_peermem) on nodes that have RDMA adapters.
        type: bool
        default: true
      mccl_smartio_package:
        description: SmartIO's deb or rpm, as a file name in C(cluster_artifacts_dir), a path or an address.
        type: str
