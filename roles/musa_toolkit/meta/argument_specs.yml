---
argument_specs:
  main:
    short_description: Install the MUSA toolkit, muDNN and muTriton
    description:
      - The archives come from the SDK folder in C(cluster_artifacts_dir).
      - A toolkit that is already there is kept, unless another is pinned.
    options:
      musa_toolkit_version:
        description: The SDK's version, such as C(rc3.1.0) or C(5.2.0). It replaces any other toolkit, with its libraries.
        type: str
      musa_toolkit_archive:
        description: The toolkit, as a file name in C(cluster_artifacts_dir), a path or an address. It replaces any other.
        type: str
      musa_toolkit_any_driver:
        description: Install although the driver belongs to another SDK. C(musaInfo) must still pass.
        type: bool
        default: false
      musa_toolkit_container:
        description: A running Docker container on the node, to hold the toolkit and MCCL instead of the host.
        type: str
      musa_toolkit_visible_devices:
        description: The GPUs that login shells see, through C(MUSA_VISIBLE_DEVICES). Empty means all.
        type: list
        elements: str
        default: []
      musa_toolkit_mudnn:
        description: Install muDNN.
        type: bool
        default: true
      musa_toolkit_mudnn_archive:
        description: muDNN's archive, where the one in the SDK folder is not the one to use.
        type: str
      musa_toolkit_triton:
        description: Unpack muTriton to C(/opt/accelops/mutriton), if the SDK has it.
        type: bool
        default: true
      musa_toolkit_triton_archive:
        description: muTriton's archive or wheel, where the one in the SDK folder is not the one to use.
        type: str
      musa_toolkit_triton_python:
        description: The full path of a Python, such as a virtual environment's, whose pip installs muTriton's wheel.
        type: str
