---
- name: Have Docker check the new settings
  ansible.builtin.include_tasks: validate.yml
  when: _accelops_work.data.validate | default(false)

- name: Provide the engine, and take back settings with which it does not start
  block:
    - name: Install and start the engine and the toolkit
      ansible.builtin.import_role:
        name: accelops.cluster.converge
        tasks_from: all

    - name: Put Docker's settings into effect
      ansible.builtin.include_tasks: restart.yml
      when: "'restart' in _accelops_work.steps"
  rescue:
    - name: Put the earlier settings back
      ansible.builtin.include_tasks: restore.yml
      when: "'earlier' in _accelops_work.data"

    - name: Pass the failure on
      ansible.builtin.fail:
        msg: >-
          {{ ansible_failed_result.msg | default('') }} {{ ansible_failed_result.stderr | default('') }}
          {{ ansible_failed_result.results | default([]) | selectattr('msg', 'defined') | map(attribute='msg') | join(' ') }}
          {{ 'daemon.json is as it was before.' if 'earlier' in _accelops_work.data else '' }}
