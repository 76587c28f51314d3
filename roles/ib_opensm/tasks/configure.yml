---
- name: Run a subnet manager on the chosen ports
  ansible.builtin.import_role:
    name: accelops.cluster.converge
    tasks_from: all

- name: Wait for those ports to become Active
  accelops.cluster.settle:
    active_guids: "{{ _accelops_work.data.guids }}"
    timeout: 120
  when: "'guids' in _accelops_work.data"
