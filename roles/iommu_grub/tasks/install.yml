---
- name: Try, keep or withdraw kernel arguments
  accelops.cluster.kernel_arguments:
    state: "{{ _accelops_work.data.state }}"
    arguments: "{{ _accelops_work.data.arguments }}"
