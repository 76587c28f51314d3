---
- name: Select the fabric suite
  accelops.cluster.benchmark:
    step: select
    suite: fabric
  tags: [benchmark, fabric]

- name: Select the collective suite
  accelops.cluster.benchmark:
    step: select
    suite: collective
  tags: [benchmark, collective]

- name: Select the hpl suite
  accelops.cluster.benchmark:
    step: select
    suite: hpl
  tags: [benchmark, hpl]

- name: Run the selected suites
  ansible.builtin.include_tasks:
    file: rounds.yml
    apply:
      tags: [always]
  tags: [always]
