---
- name: Install the driver, and close what it opens even if its scripts fail
  block:
    - name: Install what the build needs, and upload the package
      ansible.builtin.import_role:
        name: accelops.cluster.converge
        tasks_from: stage

    - name: Remove the old driver, now that the new one is on the node
      ansible.builtin.include_role:
        name: accelops.cluster.converge
        tasks_from: remove
      when: "'remove' in _accelops_work.steps"

    - name: Install the package
      ansible.builtin.import_role:
        name: accelops.cluster.converge
        tasks_from: uploaded
  always:
    - name: Close what the package leaves open
      accelops.cluster.mlu_lockdown:
