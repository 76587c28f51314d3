---
argument_specs:
  main:
    short_description: Install PaddlePaddle for Cambricon's MLUs, and prove it on each of them
    description: With the methods C(pip) and C(source), Neuware's packages must be in C(cluster_artifacts_dir).
    options:
      mlu_paddle_method:
        description: Paddle's own image, its wheels in a virtual environment, or a plug-in that is built on the node.
        type: str
        choices: [container, pip, source]
        default: container
      mlu_paddle_version:
        description: The version to have. Unset, one that is there is kept, and a bare node gets 3.0.0.
        type: str
      mlu_paddle_any_model:
        description: Also install on cards other than the MLU370 series.
        type: bool
        default: false
      mlu_paddle_check_timeout:
        description: Seconds that Paddle's check may take.
        type: int
        default: 600
      mlu_paddle_image:
        description: The image. Unset, Paddle's C(paddle-mlu:3.0.0-ctr2.15.0-ubuntu20-gcc84-py310) from Baidu's registry.
        type: str
      mlu_paddle_image_archive:
        description: The address, path or file name of that image as C(docker save) wrote it, for nodes that cannot pull.
        type: str
      mlu_paddle_container_name:
        description: The container's name.
        type: str
        default: paddle-mlu-dev
      mlu_paddle_work_dir:
        description: The folder on the node that is C(/work) in the container. It is made if it is missing.
        type: str
        default: /srv/paddle
      mlu_paddle_shm_size:
        description: The most shared memory that the container may use.
        type: str
        default: 128G
      mlu_paddle_network:
        description: The container's network. Training across nodes needs C(host).
        type: str
        default: bridge
      mlu_paddle_privileged:
        description: Give the container all of the host's devices and capabilities, instead of the MLUs' device nodes.
        type: bool
        default: false
      mlu_paddle_recreate:
        description: Replace a container that differs from these variables. Whatever it holds outside C(/work) is lost.
        type: bool
        default: false
      mlu_paddle_venv:
        description: The virtual environment, for C(pip) and C(source).
        type: str
        default: /opt/accelops/paddle
      mlu_paddle_python:
        description: The Python for a new environment. Unset, C(python3.10), else C(python3), else the one that Ansible uses.
        type: str
      mlu_paddle_index:
        description: The package index that has C(paddlepaddle) and what it depends on.
        type: str
        default: https://www.paddlepaddle.org.cn/packages/stable/cpu/
      mlu_paddle_plugin_index:
        description: The package index that has C(paddle-custom-mlu).
        type: str
        default: https://www.paddlepaddle.org.cn/packages/stable/mlu/
      mlu_paddle_neuware_versions:
        description:
          - 'Versions to have of C(cntoolkit), C(cnnl), C(cnnlextra), C(cncl) and C(mluops), such as C({cnnl: "1.25.1"}).'
          - A part without one is kept if it is there.
        type: dict
        default: {}
      mlu_paddle_source:
        description: The git repository for C(source), which the nodes must reach.
        type: str
        default: https://github.com/PaddlePaddle/PaddleCustomDevice
      mlu_paddle_source_branch:
        description: Its branch or tag. Unset, C(release/) and Paddle's version.
        type: str
