---
- name: Run again with other variables for each node
  hosts: compute
  gather_facts: false
  vars:
    mlu_driver_package: "{{ own[inventory_hostname].driver | default('') }}"
    mlu_paddle_version: "{{ own[inventory_hostname].paddle | default('') }}"
    cluster_artifacts_dir: "{{ own[inventory_hostname].artifacts | default(whole) }}"
    container_runtime_daemon: "{{ own[inventory_hostname].daemon | default({}) }}"
    own:
      pip1:
        driver: "{{ cluster_mirror }}/sdk.cambricon.com/cambricon-mlu-driver-dkms_6.2.29_amd64.deb"
        paddle: 3.3.0
      source1: {artifacts: "{{ whole }}/cambricon/driver"}
      kylin1: {}
      bare1: {artifacts: "{{ whole }}/cambricon/kylin"}
      docker1: {daemon: {no-such-setting: true}}
  roles:
    - role: accelops.cluster.bringup
      vars:
        survey_roles: [mlu_driver, container_runtime, mlu_paddle]  # noqa: var-naming[no-role-prefix]
