---
- name: Install HPL and its launcher
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all

- name: Get NVIDIA's image
  ansible.builtin.include_role:
    name: accelops.cluster.container_runtime
    tasks_from: image
  when: "'image' in _accelops_work.steps"
