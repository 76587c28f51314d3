---
argument_specs:
  main:
    short_description: Provide a container engine and the vendor's container toolkit
    description: In a whole bring-up it acts only where another role needs an engine. An engine that is there is kept.
    options:
      container_runtime_always:
        description: Provide an engine even where no role needs one. The role does so anyway when it is run alone.
        type: bool
        default: false
      container_runtime_toolkit:
        description:
          - Provide an engine on every node with accelerators, with NVIDIA's or Moore Threads' container toolkit.
          - Moore Threads' three packages must be in C(cluster_artifacts_dir).
        type: bool
        default: false
      container_runtime_daemon:
        description: "Settings to merge into C(/etc/docker/daemon.json), such as C({data-root: /data/docker})."
        type: dict
        default: {}
      container_runtime_packages:
        description:
          - The packages that bring Docker, from repositories that the node has.
          - Unset, C(docker.io) on Debian and Ubuntu, C(docker-engine) on Kylin, and Docker's own C(docker-ce) on EL.
        type: list
        elements: str
        default: []
      container_runtime_repository:
        description: Docker's repository for EL; the folder that holds C(gpg) and C(9/). Unset, Docker's own.
        type: str
