---
packages: [dnf, rpm, createrepo-c, docker.io]
nodes:
  - {name: pip1, accelerator: MLU370-X8, count: 4, vars: {mlu_paddle_method: pip}}
  - {name: source1, accelerator: MLU370-X8, count: 2, vars: {mlu_paddle_method: source}}
  - name: kylin1
    accelerator: MLU370-X8
    count: 2
    vars: {mlu_paddle_method: pip, ansible_python_interpreter: auto_silent}
  - {name: bare1, accelerator: MLU370-X8, count: 2, vars: {mlu_paddle_method: pip}}
  - name: docker1
    vars:
      container_runtime_always: true
      # A lab node may not touch the packet filter or mount overlays.
      container_runtime_daemon: {iptables: false, bridge: none, ip-forward: false, storage-driver: vfs}
